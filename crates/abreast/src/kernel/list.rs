//! The tables of kernels.
//!
//! Names give the registers, then how many are interleaved (`avx2-x2`) or what runs beside them
//! (`sse2+scalar`).

use super::{IterateFn, Kernel};

/// Lists kernels by architecture. Each line has one of two forms:
///
/// - `"name" Backend at SPEED: Core` is a kernel that may be chosen. `SPEED` is its
///   [`ExpectedSpeed`](super::ExpectedSpeed), by which kernels are ranked until they have been
///   timed. Exceptions follow in brackets, as in `at 2.5 (IceLake 1.3, Zen5 2.9)`.
/// - `"name" Backend if "feature": Core` is one that has won on no CPU. It is built only with that
///   Cargo feature, and runs only when it is asked for by name.
///
/// `unless wasm` before the colon leaves a kernel out where it would only add to a download.
macro_rules! kernels {
    (any: $($lists:tt)*) => { $crate::kernel::kernels!(@make kernels, any: $($lists)*) };
    (
        @make $what:ident, any: [$($any:tt)*], x86: [$($x86:tt)*], arm: [$($arm:tt)*],
        wasm: [$($wasm:tt)*] $(,)?
    ) => {{
        #[cfg(x86)]
        {
            #[allow(unused_imports)]
            use {abreast_lanes::x86::*, $crate::kernel::hardware::*};
            $crate::kernel::kernels!(@$what $($any)* $($x86)*)
        }
        #[cfg(arm)]
        {
            #[allow(unused_imports)]
            use {abreast_lanes::arm::*, $crate::kernel::hardware::*};
            $crate::kernel::kernels!(@$what $($any)* $($arm)*)
        }
        #[cfg(wasm)]
        {
            #[allow(unused_imports)]
            use abreast_lanes::wasm::*;
            $crate::kernel::kernels!(@$what $($any)* $($wasm)*)
        }
        #[cfg(not(any(x86, arm, wasm)))]
        {
            $crate::kernel::kernels!(@$what $($any)*)
        }
    }};
    (@kernels $(
        $name:literal $backend:ident
        $(at $speed:literal $(($($cpu:ident $on_cpu:literal),+))?)? $(if $feature:literal)? $(unless $target:ident)?: $core:ty,
    )*) => {
        &[$(
            $(#[cfg(not($target))])?
            $(#[cfg(feature = $feature)])?
            $crate::Kernel::new::<$core>($name, $crate::Backend::$backend)
                $(.expecting($speed, &[$($(($crate::kernel::Cpu::$cpu, $on_cpu)),+)?]))?
        ),*]
    };
    (@loops $(
        $name:literal $backend:ident $(at $speed:literal $(($($_:tt)*))?)? $(if $feature:literal)?
        $(unless $target:ident)?: $core:ty,
    )*) => {
        &[$($(#[cfg(not($target))])? $(#[cfg(feature = $feature)])? <$core as $crate::kernel::Core>::ITERATE),*]
    };
}
pub(crate) use kernels;

/// For each kernel of a family, in the same order, its loop for chains and PBKDF2 if it has one.
///
/// These are a third of the kernels' code. They are kept apart from the family so that only programs
/// that call those link them.
pub(crate) struct Loops(pub &'static [Option<IterateFn>]);

/// What [`word_kernels!`] makes.
pub(crate) struct WordKernels {
    pub kernels: &'static [Kernel],
    pub loops: Loops,
}

/// [`kernels!`] for a [`WordHash`](super::WordHash), with short names for its cores: `On<V>` is the
/// hash with a message in each lane of `V`, which is `Scalar`, `Words<Register>` or a `Pair` of them.
macro_rules! word_kernels {
    ($hash:ty, $word:ty, $($lists:tt)*) => {{
        #[allow(unused_imports, reason = "some lists have no pairs")]
        use abreast_lanes::{Pair, Simd, Vector};
        type On<V, I = <V as Vector>::Isa> = $crate::kernel::Lanes<$hash, V, I>;
        type Scalar = core::num::Wrapping<$word>;
        #[allow(dead_code, reason = "some architectures have no vectors")]
        type Words<R> = Simd<R, $word>;
        $crate::kernel::WordKernels {
            kernels: $crate::kernel::kernels!(@make kernels, $($lists)*),
            loops: $crate::kernel::Loops($crate::kernel::kernels!(@make loops, $($lists)*)),
        }
    }};
}
pub(crate) use word_kernels;
