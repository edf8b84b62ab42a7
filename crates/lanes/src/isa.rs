//! Tokens: zero-sized proofs that the CPU has a set of features.

/// Proof that an instruction set is available.
pub trait Isa: Copy + Send + Sync + 'static {
    /// The token, if this CPU has every feature that [`with`](Self::with) enables.
    fn detect() -> Option<Self>;

    /// Runs `work` in a function that is compiled for this instruction set.
    ///
    /// Vector operations become single instructions only inside such a function, so `work` and all
    /// that it calls should be `#[inline(always)]`. Scopes nest for free: the optimiser merges one
    /// that is small, or is called from one place, into the enclosing one. A round with a scope of
    /// its own is optimised once for all its uses, which keeps compile times and debug frames small.
    fn with<R>(self, work: impl FnOnce() -> R) -> R;
}

/// An instruction set that contains `Other`.
pub trait Includes<Other>: Isa {
    /// The token of the smaller set.
    fn narrow(self) -> Other;
}

impl<I: Isa> Includes<I> for I {
    #[inline(always)]
    fn narrow(self) -> I {
        self
    }
}

/// Plain integer code, which every CPU runs.
#[derive(Clone, Copy, Debug)]
pub struct Portable;

impl Isa for Portable {
    #[inline(always)]
    fn detect() -> Option<Self> {
        Some(Self)
    }

    #[inline(always)]
    fn with<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

/// Whether the CPU has all the features. An x86 CPU tells that itself. On Arm only the operating system
/// can, so without `std` the target's own features count there.
#[allow(unused_macros)]
macro_rules! has_all {
    ($($feature:tt),+) => {{
        #[cfg(target_arch = "x86_64")]
        let has_all = {
            cpufeatures::new!(found, $($feature),+);
            found::get()
        };
        #[cfg(all(target_arch = "aarch64", feature = "std"))]
        let has_all = $(std::arch::is_aarch64_feature_detected!($feature))&&+;
        #[cfg(all(target_arch = "aarch64", not(feature = "std")))]
        let has_all = cfg!(all($(target_feature = $feature),+));
        has_all
    }};
}

/// Defines a token from one list of features, so that exactly what is enabled is detected.
#[allow(unused_macros)]
macro_rules! token {
    ($(#[$doc:meta])* $name:ident, [$($feature:tt),+] $(, includes $($other:ident),+)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name(pub(super) ());

        impl $crate::Isa for $name {
            #[inline]
            fn detect() -> Option<Self> {
                let included = true $($(&& $other::detect().is_some())+)?;
                (included && $crate::isa::has_all!($($feature),+)).then_some(Self(()))
            }

            #[inline(always)]
            fn with<R>(self, work: impl FnOnce() -> R) -> R {
                #[inline]
                $(#[target_feature(enable = $feature)])+
                fn scope<R>(work: impl FnOnce() -> R) -> R {
                    work()
                }
                // SAFETY: `self` came from `detect`, which found the features that `scope` enables.
                unsafe { scope(work) }
            }
        }

        impl $crate::Includes<$crate::Portable> for $name {
            #[inline(always)]
            fn narrow(self) -> $crate::Portable {
                $crate::Portable
            }
        }

        $($(impl $crate::Includes<$other> for $name {
            #[inline(always)]
            fn narrow(self) -> $other {
                $other(())
            }
        })+)?
    };
}
#[allow(unused_imports)]
pub(crate) use {has_all, token};
