//! A kernel's general entry point, for messages of any length.

use abreast_lanes::{Line, StagingBuffer, StagingRoom, align_stack_for, scope};

use super::{Core, Run, Work, token};

/// Does `work` on `states`, one group of `C::LANES` messages after another. A group's states stay
/// in registers from its first run to its last.
///
/// Entry points are `#[inline]` so that each is compiled with the family that names it. The compiler can
/// then work on several families at once.
#[inline]
pub(super) fn run<C: Core>(states: &mut [Line], work: &Work<'_>) {
    let isa = token::<C>();
    assert!(states.len().is_multiple_of(C::LANES * C::STATE_LINES));
    let is_expanded = |run: &Run<'_>| C::TAKES_SCHEDULE && run.schedule.is_some();
    // The first run from index `from` on whose blocks have to be read from memory.
    let next_read =
        |from: usize| work.runs[from..].iter().find(|run| run.rows.len() > 0 && !is_expanded(run));
    let groups = states.len() / (C::LANES * C::STATE_LINES);
    scope!(isa, {
        align_stack_for::<C::States>();
        let mut room = StagingRoom::default();
        let mut staging = None;
        if const { C::IS_STAGED }
            && let Some(first) = next_read(0)
        {
            staging = Some(StagingBuffer::new(
                &mut room,
                C::LANES,
                C::BLOCK_LEN,
                first.of_group::<C>(0),
                0,
            ));
        }
        for (group, states) in states.chunks_exact_mut(C::LANES * C::STATE_LINES).enumerate() {
            let start = work.start.map(|start| &start[..C::STATE_LINES]);
            let mut registers = C::load(isa, start.unwrap_or(states));
            for (index, run) in work.runs.iter().enumerate().filter(|(_, run)| run.rows.len() > 0) {
                if let Some(schedule) = run.schedule.filter(|_| is_expanded(run)) {
                    C::compress_expanded(isa, &mut registers, schedule);
                } else if const { !C::IS_STAGED } {
                    let next = run.of_group::<C>((group + 1).min(groups - 1));
                    C::compress(isa, &mut registers, run.part(group * C::LANES, C::LANES), next);
                } else if let Some(staging) = &mut staging {
                    // The staging buffer is always filled one block ahead, from this group's next
                    // run or else from the next group's first. After the very last block nothing
                    // comes next, so it is filled with a block that is never used.
                    let (next, next_group) = match next_read(index + 1) {
                        Some(next) => (next, group),
                        None => (next_read(0).unwrap_or(run), (group + 1).min(groups - 1)),
                    };
                    let rows = [run.of_group::<C>(group), next.of_group::<C>(next_group)];
                    C::compress_staged(isa, &mut registers, staging, rows);
                }
            }
            C::store(isa, &registers, states);
        }
    });
}
