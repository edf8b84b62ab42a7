//! Messages that are hashed again and again.

use core::fmt;

use abreast_lanes::Line;
use abreast_lanes::secret::Wiped;
use arrayvec::ArrayVec;

use crate::batch::digest_all;
use crate::choice::Purpose;
use crate::framing::copy_short;
use crate::kernel::{Chains, DigestFrame, Loops, MAX_LANES};
use crate::list::{List, most};
use crate::messages::{Layout, Part, Slices};
use crate::output::Output;
use crate::threads::split_among_threads;
use crate::{Engine, Error, FixedLen, Messages};

/// Chains are taken this many at a time, so that their digests stay in the nearest caches.
const WINDOW: usize = most(512, MAX_LANES);

/// Hashes many messages again and again, as one-time signatures, proofs of history and Bitcoin do.
///
/// A *step* is one hash. The first takes the message, and each later one the digest before it. With MD5,
/// RIPEMD, SHA-1 and SHA-2, the digests stay in the registers from step to step.
///
/// ```
/// use abreast::{Algorithm::{Ripemd160, Sha256}, Chain, hash};
///
/// let mut double = [0; 2 * 32];
/// Chain::new(Sha256).hash_many_into(&["a", "b"], &[2], &mut double)?;
/// assert_eq!(double[32..], *hash(Sha256, hash(Sha256, "b")));
///
/// let mut hash160 = [0; 2 * 20];
/// Chain::new(Sha256).then(Ripemd160).hash_many_into(&["a", "b"], &[2], &mut hash160)?;
/// assert_eq!(hash160[20..], *hash(Ripemd160, hash(Sha256, "b")));
///
/// // Go on in place, each chain for its own number of steps.
/// Chain::new(Sha256).advance(&mut double, &[1000, 0])?;
/// assert_eq!(double[32..], *hash(Sha256, hash(Sha256, "b")));
/// # Ok::<(), abreast::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Chain {
    first: Engine,
    later: Engine,
    loops: Option<&'static Loops>,
}

impl Chain {
    /// A chain whose steps all use one algorithm.
    #[inline(always)]
    pub fn new(algorithm: impl Into<Engine>) -> Self {
        let engine = algorithm.into();
        Self { first: engine, later: engine, loops: engine.algorithm().loops() }
    }

    /// Uses another algorithm for every step but the first.
    #[inline(always)]
    #[must_use]
    pub fn then(self, algorithm: impl Into<Engine>) -> Self {
        Self { first: self.first, ..Self::new(algorithm) }
    }

    /// Writes each message's digest after its `steps`, back to back. `steps` has one number for all
    /// messages, or one for each.
    ///
    /// # Errors
    /// For any other count of `steps`, or `digests` of the wrong length. Also if a chain has no step, or
    /// only one where [`then`](Self::then) changes the algorithm or the length of a digest.
    pub fn hash_many_into<M: ?Sized>(
        &self,
        messages: impl Messages<M>,
        steps: &[u32],
        digests: &mut [u8],
    ) -> Result<(), Error> {
        self.start(&messages.layout(), steps, digests)
    }

    fn start(&self, messages: &dyn Layout, steps: &[u32], digests: &mut [u8]) -> Result<(), Error> {
        let [first, later] =
            [self.first, self.later].map(|engine| (engine.algorithm(), engine.digest_len()));
        let least = 1 + u32::from(first != later);
        let steps_of = for_each_chain(steps, messages.count())?;
        if steps.iter().any(|&steps| steps < least) {
            return Err(Error::TooFewSteps { least });
        }
        let output = Output::packed(digests, messages.count(), later.1)?;
        let work_len =
            |index| messages.get(index).len().saturating_add(self.work_len(steps_of(index)));
        split_among_threads(self.later, output, &work_len, &|mut start, mut output| {
            let mut between = Wiped::<u8, { MAX_LANES * size_of::<Line>() }>::default();
            while output.count() > 0 {
                let mut window = output.split_off(WINDOW);
                let (count, len) = (window.count(), first.1);
                let (bytes, part) =
                    (between.at_least(count * len), Part { messages, start, count });
                digest_all(
                    self.first.on_one_thread(),
                    None,
                    &part,
                    Output { bytes, stride: len, digest_len: len },
                );
                // The second step is a batch too, as the loop would not repay moving the states for one.
                let firsts = FixedLen { data: bytes, len };
                digest_all(
                    self.later.on_one_thread(),
                    None,
                    &firsts,
                    Output { bytes: window.bytes, ..window },
                );
                for place in (0..count).filter(|place| steps_of(start + place) == 1) {
                    window.put_bytes(place, firsts.get(place));
                }
                self.advance_window(window, &|place| steps_of(start + place).saturating_sub(2));
                start += count;
            }
        });
        Ok(())
    }

    /// Takes each of `digests`, which lie back to back, a number of `steps` further. That may be none.
    ///
    /// # Errors
    /// Unless there are whole digests, and one number of `steps` for all or one for each.
    pub fn advance(&self, digests: &mut [u8], steps: &[u32]) -> Result<(), Error> {
        let len = self.later.digest_len();
        let steps_of = for_each_chain(steps, FixedLen::new(digests, len)?.count())?;
        let output = Output { bytes: digests, stride: len, digest_len: len };
        split_among_threads(
            self.later,
            output,
            &|index| self.work_len(steps_of(index)),
            &|first, mut output| {
                for start in (first..first + output.count()).step_by(WINDOW) {
                    self.advance_window(output.split_off(WINDOW), &|place| steps_of(start + place));
                }
            },
        );
        Ok(())
    }

    fn work_len(&self, steps: u32) -> usize {
        (steps as usize).saturating_mul(self.later.framing().block_len())
    }

    /// The longest chains start first, and a lane takes the next as soon as its own has ended.
    fn advance_window(&self, mut output: Output<'_>, steps_of: &dyn Fn(usize) -> u32) {
        let all = (0..output.count()).map(|place| (steps_of(place), place));
        let mut waiting: List<_> = all.filter(|&(steps, _)| steps > 0).collect();
        waiting.sort_unstable();
        let (mut live, mut states) =
            (ArrayVec::<_, MAX_LANES>::new(), Wiped::<Line, MAX_LANES>::default());
        let (mut chosen, len, mut frame) = (None, output.digest_len, None);
        while let count @ 1.. = live.len() + waiting.len() {
            let usual = self.later.plan_for(Purpose::Loops).kernel(count).lanes();
            chosen.take_if(|(lanes, _)| *lanes != usual);
            let (_, (kernel, iterate)) = *chosen
                .get_or_insert_with(|| (usual, self.later.iterating_kernel(self.loops, count)));
            let states = states.at_least(kernel.lanes().max(live.len()));
            while live.len() < kernel.lanes()
                && let Some((steps, place)) = waiting.pop()
            {
                copy_short(&mut states[live.len()], &output.bytes[place * len..][..len]);
                live.push((steps, place));
            }

            let running = live.len().min(kernel.lanes());
            let steps =
                live[..running].iter().fold(u32::MAX, |least, &(steps, _)| least.min(steps));
            if let Some(iterate) = iterate {
                let (start, latest) = (self.later.initial_state(), &mut states[..kernel.lanes()]);
                let frame =
                    frame.get_or_insert_with(|| DigestFrame::new(self.later.framing(), 0, len));
                iterate(Chains { start, latest, pbkdf2: None }, frame, steps);
            } else {
                self.advance_by_batches(&mut states[..running], steps);
            }
            for lane in (0..running).rev() {
                live[lane].0 -= steps;
                if let (0, place) = live[lane] {
                    output.put(place, &states[lane..=lane]);
                    live.swap_remove(lane);
                    states[lane] = states[live.len()];
                }
            }
        }
    }

    /// Takes the digest at the start of each line `steps` further, on a kernel that has no loop for that.
    fn advance_by_batches(&self, latest: &mut [Line], steps: u32) {
        let (engine, digest_len) = (self.later.on_one_thread(), self.later.digest_len());
        let mut before = Wiped::<Line, MAX_LANES>::default();
        let before = before.at_least(latest.len());
        for _ in 0..steps {
            before.copy_from_slice(latest);
            let rows: ArrayVec<_, MAX_LANES> =
                before.iter().map(|line| &line[..digest_len]).collect();
            digest_all(engine, None, &Slices(&rows), Output::in_lines(latest, digest_len));
        }
    }
}

fn for_each_chain(steps: &[u32], count: usize) -> Result<impl Fn(usize) -> u32, Error> {
    if steps.len() != 1 && steps.len() != count {
        return Err(Error::StepCount { expected: count, actual: steps.len() });
    }
    Ok(|index: usize| steps[index.min(steps.len() - 1)])
}

impl fmt::Debug for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chain").field("first", &self.first).field("later", &self.later).finish()
    }
}
