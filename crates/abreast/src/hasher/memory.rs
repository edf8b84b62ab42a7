//! Where a hasher keeps its state and its buffer.
//!
//! Hashers are made and moved often. Room for Keccak's state in every one of them made a short
//! SHA-256 message a quarter slower (Zen 3), so the few large ones go on the heap, if there is one.

use abreast_lanes::Line;

use crate::list::most;

/// A state of one line, and a block of two.
const SMALL: usize = 3;
/// Keccak's state and block, which are four lines and three. Or a state and a block of BLAKE, and after
/// them what a keyed hasher needs to start again: a line for the key, and two for the first state.
const LARGE: usize = 7;
const KEY_AT: usize = 4;

/// The lines are in `boxed` if there is one, and otherwise in `inline`. An enum would say that better,
/// but the compiler builds an enum on the stack and then copies it into place, which takes time.
#[derive(Clone)]
pub(super) struct Memory {
    inline: [Line; most(SMALL, LARGE)],
    #[cfg(feature = "alloc")]
    boxed: Option<alloc::boxed::Box<[Line; LARGE]>>,
    state_lines: u8,
}

impl Memory {
    #[inline(always)]
    pub fn new(state: &[Line]) -> Self {
        let mut memory = Self {
            inline: [[0; 64]; _],
            #[cfg(feature = "alloc")]
            boxed: None,
            state_lines: state.len() as u8,
        };
        match state {
            [line] => memory.inline[0] = *line,
            _ => memory.enlarged()[..state.len()].copy_from_slice(state),
        }
        memory
    }

    fn enlarged(&mut self) -> &mut [Line] {
        #[cfg(feature = "alloc")]
        self.boxed.get_or_insert_with(|| [self.inline[0]; LARGE].into());
        self.lines_mut()
    }

    #[inline(always)]
    fn lines(&self) -> &[Line] {
        #[cfg(feature = "alloc")]
        if let Some(lines) = &self.boxed {
            return &lines[..];
        }
        &self.inline
    }

    #[inline(always)]
    pub fn lines_mut(&mut self) -> &mut [Line] {
        #[cfg(feature = "alloc")]
        if let Some(lines) = &mut self.boxed {
            return &mut lines[..];
        }
        &mut self.inline
    }

    /// The state, and a buffer of at least a block.
    #[inline(always)]
    pub fn parts(&self) -> (&[Line], &[u8]) {
        let (state, buffer) = self.lines().split_at(self.state_lines.into());
        (state, buffer.as_flattened())
    }

    #[inline(always)]
    pub fn parts_mut(&mut self) -> (&mut [Line], &mut [u8]) {
        let lines = self.state_lines.into();
        let (state, buffer) = self.lines_mut().split_at_mut(lines);
        (state, buffer.as_flattened_mut())
    }

    #[inline(always)]
    pub fn state(&self) -> &[Line] {
        self.parts().0
    }

    #[inline(always)]
    pub fn state_mut(&mut self) -> &mut [Line] {
        self.parts_mut().0
    }

    /// Room for a keyed hasher's key and first state.
    pub fn key_and_origin_mut(&mut self) -> (&mut Line, &mut [Line]) {
        let lines = self.state_lines.into();
        let (key, origin) = self.enlarged()[KEY_AT..].split_at_mut(1);
        (&mut key[0], &mut origin[..lines])
    }

    /// What was put in that room.
    pub fn key_and_origin(&self) -> (&Line, &[Line]) {
        (&self.lines()[KEY_AT], &self.lines()[KEY_AT + 1..][..self.state_lines.into()])
    }
}
