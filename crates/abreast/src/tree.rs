//! The tree of a hash like BLAKE3, built so that its parents fill the lanes.
//!
//! The leaves are the hashes of a message's chunks. Each level pairs off the nodes of the one below
//! from the left, and an odd last node moves up as it is. Merging two nodes as soon as both exist
//! would hash one parent at a time. So a level waits until it has more than [`MERGE_COUNT`] nodes, and
//! then merges that many. After 100 chunks, for example, 96 leaves have made 48 parents, and 32 of
//! those have made 16 grandparents. What waits is 16 grandparents, 16 parents and 4 leaves.

use abreast_lanes::Line;
use abreast_lanes::secret::Wiped;

use crate::choice::Plan;
use crate::kernel::{MAX_LANES, Run};
use crate::list::{List, most};
use crate::{Engine, Error};

/// The nodes that a level merges at once. Their parents fill sixteen lanes. Without a heap, so many
/// nodes on each level would make a hasher too large.
const MERGE_COUNT: u64 = most(32, 2) as u64;
/// Whole chunks go to the kernel this many at a time, which bounds the working memory.
pub(crate) const CHUNK_WINDOW: usize = most(256, MAX_LANES / 4);
/// Without a heap, a tree has room for a window of leaves, and two nodes on each of its 54 levels.
const INLINE_NODES: usize =
    if cfg!(feature = "blake3") { most(0, CHUNK_WINDOW + 2 * 54) } else { 0 };
/// On the heap, a tree starts with room for this many nodes, so that a short message allocates once.
const FIRST_ROOM: usize = 16;
/// The most nodes that are then hashed at once: two for each tree.
const MAX_ROWS: usize = 2 * MAX_LANES;

/// The hash of a chunk or of a parent. Two of them are one block.
type Node = [u8; 32];
const PARENT_LEN: usize = 2 * size_of::<Node>();

/// What is particular to a tree hash. Its states are one line, and start with a node. The state that a
/// message starts from is its *origin*. It holds any key, and all other starts are made from it.
pub(crate) struct TreeRules {
    pub chunk_len: usize,
    /// Writes the start states of consecutive chunks, given the first one's index. They are for a
    /// message that has more than one chunk.
    pub start_chunks: fn(&Line, &mut [Line], u64),
    /// A message starts as if its first chunk were the only one, and so the root. When a second
    /// chunk turns up, this clears that flag in the first chunk's state.
    pub forget_root: fn(&mut Line),
    /// The start state of a parent, or else of the root.
    pub parent_start: fn(&Line, bool) -> Line,
    pub keyed_origin: fn(&[u8; 32]) -> Line,
}

/// Hashes nodes in lanes, and keeps its buffers from one call to the next.
pub(crate) struct Nodes {
    plan: Plan,
    states: Wiped<Line, { most(0, MAX_ROWS) }>,
    /// [`Run::last_lens`] for the nodes. Chunks and parents are whole blocks, so all are 64.
    last_lens: List<u8, MAX_ROWS>,
}

impl Nodes {
    pub fn new(engine: Engine) -> Self {
        Self { plan: engine.plan(), states: Wiped::default(), last_lens: List::new() }
    }

    /// Another, with buffers of its own.
    pub fn fresh(&self) -> Self {
        Self { plan: self.plan, states: Wiped::default(), last_lens: List::new() }
    }

    /// Room for the states that the next `count` nodes start from.
    pub fn starts(&mut self, count: usize) -> &mut [Line] {
        self.states.at_least(count)
    }

    /// The final states of `rows`, which have `len` bytes each. They all start from `start`, or
    /// else from what was put in [`starts`](Self::starts).
    pub fn hash(&mut self, start: Option<&Line>, rows: &[&[u8]], len: usize) -> &[Line] {
        self.last_lens.extend((self.last_lens.len()..rows.len()).map(|_| PARENT_LEN as u8));
        let states = self.states.at_least(rows.len());
        let run = Run::new(rows, len).ending(&self.last_lens[..rows.len()]);
        self.plan.run(states, start.map(core::slice::from_ref), &[run]);
        states
    }
}

/// The nodes of one message that have no parent yet.
#[derive(Clone)]
pub(crate) struct Tree {
    /// The nodes in the order of the message, which is from the highest level to the leaves. Only
    /// the first `len` count. Under a key they are secrets.
    nodes: Wiped<Node, INLINE_NODES>,
    len: usize,
    chunks: u64,
    /// Among this many leaves, all that can be merged have been, whatever [`MERGE_COUNT`] is.
    settled: u64,
}

/// How many of the `count` nodes that have reached a `level` are merged. A leaf always waits, since
/// the root must be hashed differently, and only the end of the message tells which node it is.
fn merged(count: u64, level: u32, settled: u64) -> u64 {
    (count.saturating_sub(1) / MERGE_COUNT * MERGE_COUNT).max(settled.unbounded_shr(level) & !1)
}

fn copy_nodes(nodes: &mut [Node], states: &[Line]) {
    for (node, state) in nodes.iter_mut().zip(states) {
        *node = state.as_chunks().0[0];
    }
}

impl Tree {
    #[inline]
    pub fn new() -> Self {
        Self { nodes: Wiped::default(), len: 0, chunks: 0, settled: 0 }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.chunks == 0
    }

    #[inline]
    pub fn chunks(&self) -> u64 {
        self.chunks
    }

    /// Adds the chunks whose final states are `ends`, and merges nodes on each level that then has
    /// enough.
    pub fn extend(&mut self, rules: &TreeRules, origin: &Line, ends: &[Line], nodes: &mut Nodes) {
        let (len, before) = (self.len + ends.len(), (self.chunks, self.settled));
        let all = self.nodes.at_least(most((len + 1).next_power_of_two().max(FIRST_ROOM), len));
        copy_nodes(&mut all[self.len..len], ends);
        (self.len, self.chunks) = (len, self.chunks + ends.len() as u64);
        self.merge_since(before, rules, origin, nodes);
    }

    /// Merges all but the last leaf as far as they go. The nodes then depend only on the chunks.
    pub fn settle(&mut self, rules: &TreeRules, origin: &Line, nodes: &mut Nodes) {
        let before = (self.chunks, self.settled);
        self.settled = self.chunks.saturating_sub(1);
        self.merge_since(before, rules, origin, nodes);
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes[..self.len]
    }

    /// The tree that [`settle`](Self::settle) has left. `take` gives as many bytes of nodes as it is asked for.
    pub fn settled<'a>(
        chunks: u64,
        take: impl FnOnce(usize) -> Result<&'a [u8], Error>,
    ) -> Result<Self, Error> {
        let settled = chunks.saturating_sub(1);
        let len = settled.count_ones() as usize + usize::from(chunks > 0);
        let mut nodes = Wiped::new(len);
        nodes.copy_from_slice(take(len * size_of::<Node>())?.as_chunks().0);
        Ok(Self { nodes, len, chunks, settled })
    }

    /// Does the merges that have become due since there were so many chunks and settled leaves.
    fn merge_since(
        &mut self,
        (chunks, settled): (u64, u64),
        rules: &TreeRules,
        origin: &Line,
        nodes: &mut Nodes,
    ) {
        // The nodes that had reached a level then, and that have now.
        let (mut before, mut after, mut level_end, mut level) = (chunks, self.chunks, self.len, 0);
        while after > 0 {
            let (was_merged, is_merged) =
                (merged(before, level, settled), merged(after, level, self.settled));
            let level_start = level_end - (after - was_merged) as usize;
            let pairs = (is_merged - was_merged) as usize / 2;
            if pairs > 0 {
                let rows: List<_> = self.pairs(level_start, pairs).collect();
                let parents =
                    nodes.hash(Some(&(rules.parent_start)(origin, false)), &rows, PARENT_LEN);
                drop(rows);
                self.replace_pairs(level_start, parents);
            }
            (before, after, level_end, level) =
                (was_merged / 2, is_merged / 2, level_start + pairs, level + 1);
        }
    }

    fn pairs(&self, start: usize, count: usize) -> impl Iterator<Item = &[u8]> {
        self.nodes[start..][..2 * count].as_flattened().chunks_exact(PARENT_LEN)
    }

    /// Puts `parents` in the place of the pairs from `start` on.
    fn replace_pairs(&mut self, start: usize, parents: &[Line]) {
        copy_nodes(&mut self.nodes[start..], parents);
        self.nodes.copy_within(start + 2 * parents.len()..self.len, start + parents.len());
        self.len -= parents.len();
    }

    /// Merges all that waits in each tree, which has at least two chunks, and replaces the origin
    /// beside it by its root. Each level of all the trees is one batch.
    pub fn find_roots(rules: &TreeRules, trees: List<(&mut Self, &mut Line)>, nodes: &mut Nodes) {
        struct Climb<'a> {
            tree: &'a mut Tree,
            root: &'a mut Line,
            /// The nodes that had reached the present level before the message ended.
            reached: u64,
            /// Where the present level starts. It runs to the last node.
            start: usize,
            pairs: usize,
        }
        let climbs = trees.into_iter().map(|(tree, root)| Climb {
            reached: tree.chunks,
            start: tree.len,
            pairs: 0,
            tree,
            root,
        });
        let (mut climbs, mut level): (List<_>, _) = (climbs.collect(), 0);

        while !climbs.is_empty() {
            for climb in &mut climbs {
                let merged = merged(climb.reached, level, climb.tree.settled);
                climb.start -= (climb.reached - merged) as usize;
                climb.reached = merged / 2;
                climb.pairs = (climb.tree.len - climb.start) / 2;
            }
            let count = climbs.iter().map(|climb| climb.pairs).sum();
            let (starts, mut rows) = (nodes.starts(count), List::<_, MAX_ROWS>::new());
            for Climb { tree, root: origin, start, pairs, .. } in &climbs {
                starts[rows.len()..][..*pairs].fill((rules.parent_start)(origin, tree.len == 2));
                rows.extend(tree.pairs(*start, *pairs));
            }
            let mut parents = nodes.hash(None, &rows, PARENT_LEN);
            drop(rows);
            for climb in &mut climbs {
                let own;
                (own, parents) = parents.split_at(climb.pairs);
                climb.tree.replace_pairs(climb.start, own);
                if climb.tree.len == 1 {
                    *climb.root = own[0];
                }
            }
            climbs.retain(|climb| climb.tree.len > 1);
            level += 1;
        }
    }
}
