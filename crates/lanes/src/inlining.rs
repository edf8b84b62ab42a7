//! Macros that get code compiled with the CPU features of a token.
//!
//! Rust enables CPU features for one function at a time. Code gets them only if it is inlined into
//! such a function, which is called a *scope* here. Outside one, every vector operation is a call.

/// Runs a block in its own [`Isa::with`](crate::Isa::with) scope: `scope!(isa, { .. })`.
#[macro_export]
macro_rules! scope {
    ($isa:expr, $body:expr) => {
        $crate::Isa::with(
            $isa,
            #[inline(always)]
            || $body,
        )
    };
}

/// A closure that is always inlined, and so takes on the CPU features of the scope that calls it.
#[macro_export]
macro_rules! inlined {
    ($closure:expr) => {
        // A call's argument is one of the few places where a closure may carry an attribute.
        ::core::convert::identity(
            #[inline(always)]
            $closure,
        )
    };
}
