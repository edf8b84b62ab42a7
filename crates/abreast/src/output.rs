//! Where the digests of a batch go.

use abreast_lanes::Line;

use crate::Error;

/// The digest of message `i` goes to `i * stride`.
pub(crate) struct Output<'a> {
    pub bytes: &'a mut [u8],
    pub stride: usize,
    pub digest_len: usize,
}

impl<'a> Output<'a> {
    /// `count` results of `len` bytes, back to back.
    #[inline]
    pub fn packed(bytes: &'a mut [u8], count: usize, len: usize) -> Result<Self, Error> {
        match count.saturating_mul(len) {
            expected if expected == bytes.len() => Ok(Self { bytes, stride: len, digest_len: len }),
            expected => Err(Error::OutputLength { expected, actual: bytes.len() }),
        }
    }

    /// A digest at the start of each line.
    pub fn in_lines(lines: &'a mut [Line], digest_len: usize) -> Self {
        Self { bytes: lines.as_flattened_mut(), stride: size_of::<Line>(), digest_len }
    }

    /// Takes the first `count` places, or all that are left.
    pub fn split_off(&mut self, count: usize) -> Self {
        let len = count.min(self.count()) * self.stride;
        Self { bytes: self.bytes.split_off_mut(..len).unwrap_or_default(), ..*self }
    }

    #[inline(always)]
    pub fn put(&mut self, place: usize, state: &[Line]) {
        self.put_all(&[place], state, state.len());
    }

    /// [`put_all`](Self::put_all) for places in rising order, which are often neighbours.
    #[inline(never)]
    pub fn outlined_put_rising(&mut self, places: &[usize], states: &[Line], lines: usize) {
        debug_assert!(places.is_sorted_by(|a, b| a < b) && states.len() == places.len() * lines);
        let (first, count) = (places[0], places.len());
        match self.stride {
            _ if self.stride != self.digest_len || places[count - 1] - first >= count => {
                self.put_all(places, states, lines)
            }
            16 => self.copy_packed::<16>(first, states, lines),
            20 => self.copy_packed::<20>(first, states, lines),
            32 => self.copy_packed::<32>(first, states, lines),
            64 => self.copy_packed::<64>(first, states, lines),
            _ => self.put_all(places, states, lines),
        }
    }

    #[inline(always)]
    fn copy_packed<const N: usize>(&mut self, first: usize, states: &[Line], lines: usize) {
        let digests = &mut self.bytes.as_chunks_mut::<N>().0[first..][..states.len() / lines];
        for (digest, state) in digests.iter_mut().zip(states.chunks_exact(lines)) {
            *digest = state[0].as_chunks().0[0];
        }
    }

    /// Copies the digest from each of `states`, which have `lines` lines each, to its place.
    #[inline(always)]
    pub fn put_all(&mut self, places: &[usize], states: &[Line], lines: usize) {
        // Most digests have 16 to 64 bytes. Copies of a fixed size are cheaper than a call.
        match self.digest_len {
            16 => self.copy_ends::<16>(16, places, states, lines),
            32 => self.copy_ends::<32>(32, places, states, lines),
            len @ 17..32 => self.copy_ends::<16>(len, places, states, lines),
            len @ 33..=64 => self.copy_ends::<32>(len, places, states, lines),
            _ => self.outlined_copy(places, states, lines),
        }
    }

    #[inline(always)]
    fn copy_ends<const N: usize>(
        &mut self,
        len: usize,
        places: &[usize],
        states: &[Line],
        lines: usize,
    ) {
        let (bytes, stride) = (&mut *self.bytes, self.stride);
        for (index, place) in places.iter().enumerate() {
            copy_both_ends::<N>(&mut bytes[place * stride..][..len], &states[index * lines]);
        }
    }

    #[inline(never)]
    fn outlined_copy(&mut self, places: &[usize], states: &[Line], lines: usize) {
        for (&place, state) in places.iter().zip(states.chunks_exact(lines)) {
            self.put_bytes(place, &state.as_flattened()[..self.digest_len]);
        }
    }

    /// Whether the digests have `len` bytes each and lie back to back.
    #[inline(always)]
    pub fn is_packed(&self, len: usize) -> bool {
        (self.stride, self.digest_len) == (len, len)
    }

    /// Copies the digest from each of `states`, which have `state_len` bytes each, to its place.
    /// The places are counted from `base`.
    pub fn put_packed(
        &mut self,
        (base, places): (usize, &[usize]),
        states: &[u8],
        state_len: usize,
    ) {
        let (bytes, stride, len) =
            (&mut self.bytes[base * self.stride..], self.stride, self.digest_len);
        for (place, state) in places.iter().zip(states.chunks_exact(state_len)) {
            let digest = &mut bytes[place * stride..][..len];
            match len {
                16..=32 => copy_both_ends::<16>(digest, state),
                33..=64 => copy_both_ends::<32>(digest, state),
                _ => digest.copy_from_slice(&state[..len]),
            }
        }
    }

    pub fn put_bytes(&mut self, place: usize, digest: &[u8]) {
        self.bytes[place * self.stride..][..self.digest_len].copy_from_slice(digest);
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.bytes.len() / self.stride
    }
}

/// Fills a `digest` of `N` to `2 * N` bytes from the start of `state`, in at most two moves.
#[inline(always)]
fn copy_both_ends<const N: usize>(digest: &mut [u8], state: &[u8]) {
    let len = digest.len();
    digest[..N].copy_from_slice(&state[..N]);
    if len > N {
        digest[len - N..].copy_from_slice(&state[len - N..len]);
    }
}
