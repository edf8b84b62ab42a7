//! Chooses a kernel for each number of messages.
//!
//! A wide kernel is wasted on a few messages, so the best kernel depends on how many are *live*,
//! that is, unfinished. The result is a [`Plan`], which the [scheduler](crate::scheduler) follows.
//! [`costs`] makes a first choice from the speeds that the lists of kernels expect. [`trials`]
//! measures those speeds once [`timing`] finds enough work to repay it, and [`cache`] keeps the outcome.

mod cache;
mod costs;
mod plan;
#[cfg(test)]
mod tests;
#[cfg(feature = "std")]
mod timing;
#[cfg(feature = "std")]
mod trials;

pub(crate) use cache::{ChoiceCache, Choices};
pub(crate) use costs::{MAX_KERNELS, fastest_that_iterates};
pub(crate) use plan::{Plan, Purpose};
