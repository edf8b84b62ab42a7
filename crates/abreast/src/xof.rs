//! Output of any length from a sponge: SHAKE (FIPS 202, 6.2).
//!
//! The first block of output is the start of the final state, and each permutation gives the next.
//! Absorbing a block of zeros is just that permutation, so the ordinary kernels do the squeezing.

use core::fmt;

use abreast_lanes::Line;
use abreast_lanes::secret::{Wiped, wipe};
use arrayvec::ArrayVec;

use crate::framing::MAX_BLOCK_LEN;
use crate::kernel::{MAX_LANES, Run};
use crate::list::{States, for_each_set, in_windows};
use crate::messages::Layout;
use crate::output::Output;
use crate::state::MAX_STATE_LINES;
use crate::threads::split_among_threads;
use crate::{Engine, Error, Hasher, Messages};

/// SHAKE's endless output for one message, to be read piece by piece. It is wiped on drop.
///
/// Making one does not yet permute the message's last block. So for seeds that fit a block, as in
/// ML-KEM and ML-DSA, [`squeeze_many`](Self::squeeze_many) does all the work in lanes.
///
/// ```
/// # #[cfg(feature = "sha3")] {
/// use abreast::{Algorithm::Shake128, Xof};
///
/// let mut streams = [Xof::new(Shake128, "seed 0")?, Xof::new(Shake128, "seed 1")?];
/// let (mut firsts, mut more) = ([[0; 504]; 2], [0; 168]);
/// Xof::squeeze_many(streams.iter_mut().zip(firsts.iter_mut().map(|first| &mut first[..])));
/// streams[1].squeeze(&mut more);
///
/// let mut whole = [0; 504 + 168];
/// abreast::xof_into(Shake128, "seed 1", &mut whole)?;
/// assert_eq!(whole[..], [&firsts[1][..], &more].concat());
/// # }
/// # Ok::<(), abreast::Error>(())
/// ```
#[derive(Clone)]
pub struct Xof {
    engine: Engine,
    state: [Line; MAX_STATE_LINES],
    /// The bytes of the state's block that have been given out. If that is all, a permutation is due.
    used: usize,
}

impl Xof {
    /// The output for `message`. For a message in pieces, see [`Hasher::into_xof`].
    ///
    /// # Errors
    /// Unless the algorithm [is extendable](crate::Algorithm::is_extendable).
    #[inline(always)]
    pub fn new(algorithm: impl Into<Engine>, message: impl AsRef<[u8]>) -> Result<Self, Error> {
        let (engine, message) = (algorithm.into(), message.as_ref());
        check_extendable(engine)?;
        if message.len() < engine.framing().block_len() {
            return Ok(Self::after(engine, engine.initial_state(), message));
        }
        let mut hasher = Hasher::new(engine).into_secret();
        hasher.update(message);
        hasher.into_xof()
    }

    /// Adds the padded `rest` of a message to the `state` that its whole blocks have left.
    pub(crate) fn after(engine: Engine, state: &[Line], rest: &[u8]) -> Self {
        let (framing, mut tail) = (engine.framing(), [0; MAX_BLOCK_LEN]);
        let mut xof = Self { engine, state: [[0; 64]; _], used: framing.block_len() };
        framing.write_tail(&mut tail[..xof.used], [&[], rest], 0);
        xof.state.copy_from_slice(state);
        xof.state.as_flattened_mut().iter_mut().zip(&tail).for_each(|(byte, tail)| *byte ^= tail);
        wipe(&mut tail);
        xof
    }

    /// Fills `output` with the next bytes.
    pub fn squeeze(&mut self, output: &mut [u8]) {
        squeeze_alike(&mut [(self, output)]);
    }

    /// Fills an output of any length from each of many streams, side by side in lanes.
    pub fn squeeze_many<'a>(outputs: impl IntoIterator<Item = (&'a mut Self, &'a mut [u8])>) {
        in_windows(outputs, |outputs| {
            for_each_set(
                outputs,
                |one, other| one.0.engine.shares_lanes_with(other.0.engine),
                squeeze_alike,
            );
        });
    }
}

fn squeeze_alike(outputs: &mut [(&mut Xof, &mut [u8])]) {
    let (engine, zeros) = (outputs[0].0.engine, [[0; MAX_BLOCK_LEN].as_slice(); MAX_LANES]);
    let (plan, block_len) = (engine.plan(), engine.framing().block_len());
    // Gives out what is left of a block, and returns how much of that block is then used.
    let give = |state: &[Line], used: usize, output: &mut &mut [u8]| {
        let front = output.split_off_mut(..output.len().min(block_len - used)).unwrap_or_default();
        front.copy_from_slice(&state.as_flattened()[used..][..front.len()]);
        used + front.len()
    };
    let mut states = Wiped::<Line, MAX_LANES>::default();
    for window in outputs.chunks_mut(MAX_LANES / MAX_STATE_LINES) {
        let mut live = ArrayVec::<_, MAX_LANES>::new();
        let states: &mut [[Line; MAX_STATE_LINES]] =
            states.at_least(window.len() * MAX_STATE_LINES).as_chunks_mut().0;
        for (xof, output) in window {
            xof.used = give(&xof.state, xof.used, output);
            if !output.is_empty() {
                states[live.len()] = xof.state;
                live.push((xof, output));
            }
        }
        while let count @ 1.. = live.len() {
            plan.run(
                states[..count].as_flattened_mut(),
                None,
                &[Run::new(&zeros[..count], block_len)],
            );
            for lane in (0..count).rev() {
                let used = give(&states[lane], 0, live[lane].1);
                if live[lane].1.is_empty() {
                    let (xof, _) = live.swap_remove(lane);
                    (xof.state, xof.used) = (states[lane], used);
                    states[lane] = states[live.len()];
                }
            }
        }
    }
}

impl Drop for Xof {
    fn drop(&mut self) {
        wipe(&mut self.state);
    }
}

impl fmt::Debug for Xof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Xof").field("algorithm", &self.engine.algorithm()).finish_non_exhaustive()
    }
}

/// Fills `output`, of any length, with SHAKE's output for one message. For a message in pieces,
/// see [`Hasher::finalize_xof`].
///
/// ```
/// # #[cfg(feature = "sha3")] {
/// let mut output = [0; 1000];
/// abreast::xof_into(abreast::Algorithm::Shake128, "", &mut output)?;
/// assert_eq!(output[..4], [0x7f, 0x9c, 0x2b, 0xa4]);
/// # }
/// # Ok::<(), abreast::Error>(())
/// ```
///
/// # Errors
/// Unless the algorithm [is extendable](crate::Algorithm::is_extendable).
#[inline(always)]
pub fn xof_into(
    algorithm: impl Into<Engine>,
    message: impl AsRef<[u8]>,
    output: &mut [u8],
) -> Result<(), Error> {
    Xof::new(algorithm, message).map(|mut xof| xof.squeeze(output))
}

/// Writes `output_len` bytes of SHAKE's output for each message, back to back.
///
/// ```
/// # #[cfg(feature = "sha3")] {
/// use abreast::Algorithm::Shake256;
///
/// let mut outputs = [0; 2 * 500];
/// abreast::xof_many_into(Shake256, &["a", "b"], 500, &mut outputs)?;
/// assert!(outputs[500..].starts_with(&abreast::hash(Shake256, "b")));
/// # }
/// # Ok::<(), abreast::Error>(())
/// ```
///
/// # Errors
/// As [`xof_into`], and unless `outputs` has exactly `output_len` bytes per message.
#[inline(always)]
pub fn xof_many_into<M: ?Sized>(
    algorithm: impl Into<Engine>,
    messages: impl Messages<M>,
    output_len: usize,
    outputs: &mut [u8],
) -> Result<(), Error> {
    let (engine, messages) = (algorithm.into(), messages.layout());
    check_extendable(engine)?;
    let output = Output::packed(outputs, messages.count(), output_len)?;
    if !output.bytes.is_empty() {
        extend_all(engine, &messages, output);
    }
    Ok(())
}

pub(crate) fn check_extendable(engine: Engine) -> Result<(), Error> {
    let algorithm = engine.algorithm();
    if algorithm.is_extendable() { Ok(()) } else { Err(Error::NotExtendable { algorithm }) }
}

fn extend_all(engine: Engine, messages: &dyn Layout, output: Output<'_>) {
    let (lines, block_len, output_len) =
        (MAX_STATE_LINES, engine.framing().block_len(), output.stride);
    let work_len = |index| messages.get(index).len().saturating_add(output_len);
    split_among_threads(engine, output, &work_len, &|first, mut output| {
        let (batch, mut states) = (engine.batch(engine.initial_state(), 0), States::default());
        let zeros = [[0; MAX_BLOCK_LEN].as_slice(); MAX_LANES];
        for first in (first..first + output.count()).step_by(MAX_LANES) {
            let window = output.split_off(MAX_LANES);
            let (count, stride) = (window.count(), lines * size_of::<Line>());
            let states = states.at_least(count * lines);
            let whole_states =
                &mut Output { bytes: states.as_flattened_mut(), stride, digest_len: stride };
            // A sponge takes any message as one chain, so none is left out.
            batch.digest(messages, first, whole_states, &|_, _| {});
            for offset in (0..output_len).step_by(block_len) {
                if offset > 0 {
                    batch.plan.run(states, None, &[Run::new(&zeros[..count], block_len)]);
                }
                let len = block_len.min(output_len - offset);
                for (place, state) in
                    window.bytes.chunks_exact_mut(output_len).zip(states.chunks_exact(lines))
                {
                    place[offset..][..len].copy_from_slice(&state.as_flattened()[..len]);
                }
            }
        }
    });
}
