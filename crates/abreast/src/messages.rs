//! The ways in which the messages of a batch can lie in memory.

use core::fmt;

use crate::Error;

/// The messages of a batch. Every function that takes a batch takes all of these:
///
/// | the messages lie | pass |
/// |---|---|
/// | anywhere | a reference to a slice, an array or a `Vec` of anything that is `AsRef<[u8]>` |
/// | back to back, with one length | [`FixedLen`] |
/// | back to back, with any lengths | [`AtOffsets`] |
///
/// `M` is the type of one message. For messages that come from an iterator, see
/// [`hash_each`](crate::hash_each).
///
/// ```
/// use abreast::{Algorithm::Sha256, AtOffsets, FixedLen, hmac_many_into};
///
/// let mut macs = [[0; 2 * 32]; 3];
/// hmac_many_into(Sha256, &["key"], &["ab", "cd"], &mut macs[0])?;
/// hmac_many_into(Sha256, &["key"], FixedLen::new(b"abcd", 2)?, &mut macs[1])?;
/// hmac_many_into(Sha256, &["key"], AtOffsets::new(b"abcd", &[0, 2, 4])?, &mut macs[2])?;
/// assert_eq!(macs, [macs[0]; 3]);
/// # Ok::<(), abreast::Error>(())
/// ```
pub trait Messages<M: ?Sized> {
    #[doc(hidden)]
    fn layout(self) -> impl Layout;
}

/// How the scheduler gets at messages. Other crates cannot name it, so they cannot add layouts.
pub trait Layout: Sync {
    fn count(&self) -> usize;
    fn get(&self, index: usize) -> &[u8];

    /// Fills `window` from message `first` on, and returns the least and the greatest length. The
    /// window must not run past the last message. One dynamic call for a window is cheaper than one
    /// for each message.
    fn fill<'m>(&'m self, first: usize, window: &mut [&'m [u8]]) -> (usize, usize);

    /// The same messages, if they have one length and lie back to back.
    fn packed(&self) -> Option<FixedLen<'_>> {
        None
    }
}

#[inline(always)]
fn fill_from<'m>(
    window: &mut [&'m [u8]],
    messages: impl Iterator<Item = &'m [u8]>,
) -> (usize, usize) {
    let mut lens = (usize::MAX, 0);
    for (slot, message) in window.iter_mut().zip(messages) {
        *slot = message;
        lens = widest(lens, (message.len(), message.len()));
    }
    lens
}

/// Joins two ranges of lengths, each given as its least and its greatest.
#[inline(always)]
pub(crate) fn widest(a: (usize, usize), b: (usize, usize)) -> (usize, usize) {
    (a.0.min(b.0), a.1.max(b.1))
}

pub(crate) struct Slices<'a, M>(pub &'a [M]);

impl<'a, M: AsRef<[u8]> + Sync + 'a, T: AsRef<[M]> + ?Sized> Messages<M> for &'a T {
    #[inline(always)]
    fn layout(self) -> impl Layout {
        Slices(self.as_ref())
    }
}

impl<M: AsRef<[u8]> + Sync> Layout for Slices<'_, M> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn get(&self, index: usize) -> &[u8] {
        self.0[index].as_ref()
    }

    fn fill<'m>(&'m self, first: usize, window: &mut [&'m [u8]]) -> (usize, usize) {
        fill_from(window, self.0[first..].iter().map(M::as_ref))
    }
}

/// `count` neighbours among `messages`.
pub(crate) struct Part<'a> {
    pub messages: &'a dyn Layout,
    pub start: usize,
    pub count: usize,
}

impl Layout for Part<'_> {
    fn count(&self) -> usize {
        self.count
    }

    fn get(&self, index: usize) -> &[u8] {
        self.messages.get(self.start + index)
    }

    fn fill<'m>(&'m self, first: usize, window: &mut [&'m [u8]]) -> (usize, usize) {
        self.messages.fill(self.start + first, window)
    }

    fn packed(&self) -> Option<FixedLen<'_>> {
        let FixedLen { data, len } = self.messages.packed()?;
        Some(FixedLen { data: &data[self.start * len..][..self.count * len], len })
    }
}

/// [`Messages`] of one length that lie back to back, such as keys, IDs or Merkle nodes. This is the
/// fastest layout.
#[derive(Clone, Copy)]
pub struct FixedLen<'a> {
    pub(crate) data: &'a [u8],
    /// Not zero, and a divisor of the data's length.
    pub(crate) len: usize,
}

impl<'a> FixedLen<'a> {
    /// Cuts `data` into messages of `message_len` bytes.
    ///
    /// # Errors
    /// If `message_len` is zero or does not divide the data.
    #[inline]
    pub fn new(data: &'a [u8], message_len: usize) -> Result<Self, Error> {
        match data.len().checked_rem(message_len) {
            Some(0) => Ok(Self { data, len: message_len }),
            _ => Err(Error::MessageLength { data_len: data.len(), message_len }),
        }
    }
}

impl Messages<[u8]> for FixedLen<'_> {
    #[inline(always)]
    fn layout(self) -> impl Layout {
        self
    }
}

impl Layout for FixedLen<'_> {
    #[inline]
    fn count(&self) -> usize {
        self.data.len() / self.len
    }

    fn get(&self, index: usize) -> &[u8] {
        &self.data[index * self.len..][..self.len]
    }

    fn fill<'m>(&'m self, first: usize, window: &mut [&'m [u8]]) -> (usize, usize) {
        for (slot, index) in window.iter_mut().zip(first..) {
            *slot = self.get(index);
        }
        (self.len, self.len)
    }

    fn packed(&self) -> Option<FixedLen<'_>> {
        Some(*self)
    }
}

/// The [`Messages`] `data[offsets[i]..offsets[i + 1]]`, which is how Arrow lays out a column of strings.
#[derive(Clone, Copy)]
pub struct AtOffsets<'a, O> {
    data: &'a [u8],
    offsets: &'a [O],
}

impl<'a, O: Copy + TryInto<usize> + Sync> AtOffsets<'a, O> {
    /// Cuts `data` at `offsets`, which may be of any integer type.
    ///
    /// # Errors
    /// If the offsets ever fall or leave the data.
    pub fn new(data: &'a [u8], offsets: &'a [O]) -> Result<Self, Error> {
        // This check has no branch, so the compiler vectorises it. Only if it fails does a second pass
        // look for the offset to blame.
        let pairs = offsets.iter().zip(offsets.get(1..).unwrap_or_default());
        let rise =
            pairs.fold(true, |rise, (&start, &end)| rise & (position(start) <= position(end)));
        if !rise || offsets.last().is_some_and(|&last| position(last) > data.len()) {
            let mut previous = 0;
            for (index, &offset) in offsets.iter().enumerate() {
                if !(previous..=data.len()).contains(&position(offset)) {
                    return Err(Error::Offset { index, data_len: data.len() });
                }
                previous = position(offset);
            }
        }
        Ok(Self { data, offsets })
    }
}

/// An offset that is negative or too large lies past any data.
#[inline(always)]
fn position(offset: impl TryInto<usize>) -> usize {
    offset.try_into().unwrap_or(usize::MAX)
}

impl<O: Copy + TryInto<usize> + Sync> Messages<[u8]> for AtOffsets<'_, O> {
    #[inline(always)]
    fn layout(self) -> impl Layout {
        self
    }
}

impl<O: Copy + TryInto<usize> + Sync> Layout for AtOffsets<'_, O> {
    fn count(&self) -> usize {
        self.offsets.len().saturating_sub(1)
    }

    fn get(&self, index: usize) -> &[u8] {
        &self.data[position(self.offsets[index])..position(self.offsets[index + 1])]
    }

    fn fill<'m>(&'m self, first: usize, window: &mut [&'m [u8]]) -> (usize, usize) {
        let (data, mut start) = (self.data, position(self.offsets[first]));
        let ends = self.offsets[first + 1..][..window.len()].iter().map(|&end| position(end));
        fill_from(window, ends.map(|end| &data[core::mem::replace(&mut start, end)..end]))
    }
}

impl fmt::Debug for FixedLen<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FixedLen").field("message_len", &self.len).finish_non_exhaustive()
    }
}

impl<O> fmt::Debug for AtOffsets<'_, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AtOffsets").finish_non_exhaustive()
    }
}
