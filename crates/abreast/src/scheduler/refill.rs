//! Compresses jobs of any lengths, and gives each lane a new job as soon as its own has ended.
//!
//! A kernel advances all its lanes by the same number of blocks. So the loop here fills the lanes,
//! runs them until the shortest job ends, retires that job, and starts over. Once no job waits, the
//! lanes drain, and the plan changes to narrower kernels.
//!
//! The longest jobs start first, so that short ones are left to fill the gaps at the end.

use abreast_lanes::Line;

use crate::choice::Plan;
use crate::hashes::Family;
use crate::kernel::{MAX_LANES, Run, Work};
use crate::list::{List, States, with_room};
use crate::state::copy_state;

/// Whole blocks to compress into a state.
pub(crate) struct Job<'a> {
    pub state: &'a mut [Line],
    pub blocks: &'a [u8],
}

/// The shortest turn is the whole blocks in this many bytes. A *turn* is how far the lanes run
/// before a waiting job replaces one that has not ended. With shorter turns, moving the states
/// would cost more than the turns gain.
const MIN_TURN_LEN: usize = 1024;
/// Shorter jobs take no turns.
pub(crate) const MIN_LEN_FOR_TURNS: usize = 3 * MIN_TURN_LEN;
/// A long job's turn is at least this many times the shortest turn, so that moving the states takes
/// a negligible share of the time.
const LONG_TURN: usize = 4;

/// Enough jobs of this length to fill a wide kernel are taken to be in no cache.
pub(super) const MIN_LEN_FROM_MEMORY: usize = 128 << 10;

/// The jobs that are in lanes, laid out as a kernel takes them.
struct Live<'a> {
    /// Room for all lanes. Under an HMAC these are secrets.
    states: States,
    state_lines: usize,
    rows: List<&'a [u8]>,
    /// Where each lane's state is written back when its job leaves.
    owners: List<&'a mut [Line]>,
}

impl<'a> Live<'a> {
    fn with_capacity(lanes: usize, state_lines: usize) -> Self {
        Self {
            states: States::new(lanes * state_lines),
            state_lines,
            rows: with_room(lanes),
            owners: with_room(lanes),
        }
    }

    fn len(&self) -> usize {
        self.rows.len()
    }

    fn admit(&mut self, job: Job<'a>) {
        let lines = self.state_lines;
        copy_state(&mut self.states[self.rows.len() * lines..][..lines], job.state);
        self.rows.push(job.blocks);
        self.owners.push(job.state);
    }

    /// Takes the job out of `lane`, with the blocks that it has left. The job in the last lane
    /// moves into the gap, so that the live lanes stay together at the front.
    fn retire(&mut self, lane: usize) -> Job<'a> {
        let state = self.owners.swap_remove(lane);
        let (lines, last) = (self.state_lines, self.rows.len() - 1);
        copy_state(state, &self.states[lane * lines..][..lines]);
        if lane < last {
            let (others, last) = self.states.split_at_mut(last * lines);
            copy_state(&mut others[lane * lines..][..lines], &last[..lines]);
        }
        Job { state, blocks: self.rows.swap_remove(lane) }
    }
}

/// Compresses each job's blocks into its state.
pub(crate) fn compress_all(plan: Plan, family: &Family, mut jobs: List<Job<'_>>) {
    let framing = family.framing;
    let min_turn_len = framing.whole_blocks(MIN_TURN_LEN) * framing.block_len();
    // Every job that ends stops all the lanes, and their states are stored and loaded again. So
    // with many jobs, a first pass takes only each job's whole KiBs (shortest turns, to be exact),
    // which makes many end at once. The second pass takes the remainders, which have few distinct
    // lengths and so end together too.
    let has_odd_end = |job: &Job<'_>| {
        job.blocks.len() > min_turn_len && !job.blocks.len().is_multiple_of(min_turn_len)
    };
    if plan.lanes() >= 8 && jobs.len() > plan.lanes() && jobs.iter().any(has_odd_end) {
        let mut fronts = with_room(jobs.len());
        for job in &mut jobs {
            let (front, remainder) =
                job.blocks.split_at(job.blocks.len() / min_turn_len * min_turn_len);
            job.blocks = remainder;
            fronts.push(Job { state: job.state, blocks: front });
        }
        refill(plan, min_turn_len, fronts);
    }
    refill(plan, min_turn_len, jobs);
}

fn refill(plan: Plan, min_turn_len: usize, mut waiting: List<Job<'_>>) {
    waiting.retain(|job| !job.blocks.is_empty());
    if waiting.is_empty() {
        return;
    }
    waiting.sort_unstable_by_key(|job| job.blocks.len());
    let lines = waiting[0].state.len();
    let is_from_memory = waiting[waiting.len() / 2].blocks.len() >= MIN_LEN_FROM_MEMORY;
    let most = if is_from_memory { plan.lanes_from_memory() } else { MAX_LANES };
    let mut live = Live::with_capacity(MAX_LANES.min(waiting.len()), lines);

    while let count @ 1.. = live.len() + waiting.len() {
        let kernel = plan.kernel(count.min(most));
        let lanes = kernel.lanes();

        // With a few more jobs than lanes, the extra ones would start last and then run in nearly
        // empty lanes. If instead all jobs take turns in the lanes, they end together.
        let takes_turns = count < 2 * lanes
            && waiting.last().is_some_and(|next| next.blocks.len() >= MIN_LEN_FOR_TURNS);
        // Before a new turn, or a change to a narrower kernel, empty the lanes. They are then
        // filled again with the jobs that have the most left.
        if live.len() > lanes || (takes_turns && live.len() > 0) {
            for lane in (0..live.len()).rev() {
                waiting.push(live.retire(lane));
            }
            waiting.sort_unstable_by_key(|job| job.blocks.len());
        }
        while live.len() < lanes
            && let Some(job) = waiting.pop()
        {
            live.admit(job);
        }

        let limit =
            if takes_turns { turn_len(&live.rows, &waiting, min_turn_len) } else { usize::MAX };
        let len = live.rows.iter().fold(limit, |len, row| len.min(row.len()));
        let runs = &[Run::new(&live.rows, len)];
        let states = &mut live.states[..live.rows.len() * lines];
        kernel.run(states, &Work { runs, ..Work::default() });

        for lane in (0..live.len()).rev() {
            live.rows[lane] = &live.rows[lane][len..];
            if live.rows[lane].is_empty() {
                live.retire(lane);
            }
        }
    }
}

/// How far the `live` rows, which fill the lanes, may run before a `waiting` job must have its turn.
///
/// For example, nine jobs of 64 KiB in eight lanes can all be done after 72 KiB, if no lane is ever
/// idle. The job that waits needs 64 KiB of that, so it can wait for 8 KiB and no longer.
fn turn_len(live: &[&[u8]], waiting: &[Job<'_>], min_turn_len: usize) -> usize {
    let Some(next) = waiting.last() else { return usize::MAX };
    let lens = || live.iter().copied().chain(waiting.iter().map(|job| job.blocks)).map(<[u8]>::len);
    let even_share = lens().fold(0, usize::saturating_add) / live.len();
    let earliest_end = lens().fold(even_share, usize::max);
    let can_wait = (earliest_end - next.blocks.len()) / min_turn_len;
    let least = (next.blocks.len() / MIN_LEN_FOR_TURNS).clamp(1, LONG_TURN);
    can_wait.max(least) * min_turn_len
}
