//! C's pointers as Rust's references. Each function checks what can be checked, and is safe if the
//! caller in C kept the header's rules: the pointer is NULL or valid for its length, and memory
//! that is written overlaps no other.

use std::slice;

use crate::status::{Failure, ABREAST_BAD_LENGTH, ABREAST_NULL_POINTER, ABREAST_SHORT_OUTPUT};

fn check<T>(pointer: *const T, len: usize) -> Result<(), Failure> {
    if len > 0 && pointer.is_null() {
        return Err(Failure(ABREAST_NULL_POINTER));
    }
    // No slice may have more than `isize::MAX` bytes. A negative length from C is caught here.
    if std::alloc::Layout::array::<T>(len).is_err() {
        return Err(Failure(ABREAST_BAD_LENGTH));
    }
    Ok(())
}

pub(crate) unsafe fn input<'a, T>(pointer: *const T, len: usize) -> Result<&'a [T], Failure> {
    check(pointer, len)?;
    // SAFETY: it is not NULL and not too long, and the caller vouches for the memory.
    Ok(if len == 0 { &[] } else { unsafe { slice::from_raw_parts(pointer, len) } })
}

pub(crate) unsafe fn in_place<'a, T>(pointer: *mut T, len: usize) -> Result<&'a mut [T], Failure> {
    check(pointer, len)?;
    // SAFETY: as in `input`, and memory that is written overlaps no other.
    Ok(if len == 0 { &mut [] } else { unsafe { slice::from_raw_parts_mut(pointer, len) } })
}

/// Room for `count` results of `each` bytes, out of `len`.
pub(crate) unsafe fn output<'a>(
    pointer: *mut u8,
    len: usize,
    count: usize,
    each: usize,
) -> Result<&'a mut [u8], Failure> {
    match count.checked_mul(each) {
        // SAFETY: this is no more than the caller vouches for.
        Some(needed) if needed <= len => unsafe { in_place(pointer, needed) },
        _ => Err(Failure(ABREAST_SHORT_OUTPUT)),
    }
}

pub(crate) unsafe fn put(result: &[u8], pointer: *mut u8, len: usize) -> Result<(), Failure> {
    // SAFETY: the pointer is valid for `len` bytes.
    unsafe { output(pointer, len, 1, result.len()) }.map(|place| place.copy_from_slice(result))
}

/// Writes a result whose length the caller cannot know, and that length.
pub(crate) unsafe fn put_sized(
    result: &[u8],
    pointer: *mut u8,
    len: usize,
    written: *mut usize,
) -> Result<(), Failure> {
    check(written, 1)?;
    // SAFETY: the pointer is valid for `len` bytes, and `written` is not NULL.
    unsafe { put(result, pointer, len).map(|()| written.write(result.len())) }
}

pub(crate) unsafe fn inputs<'a>(
    pointers: *const *const u8,
    lens: *const usize,
    count: usize,
) -> Result<Vec<&'a [u8]>, Failure> {
    // SAFETY: both arrays have `count` items.
    let (pointers, lens) = unsafe { (input(pointers, count)?, input(lens, count)?) };
    let mut slices = Vec::with_capacity(count);
    for (&pointer, &len) in pointers.iter().zip(lens) {
        // SAFETY: each pointer is valid for its length.
        slices.push(unsafe { input(pointer, len) }?);
    }
    Ok(slices)
}

pub(crate) unsafe fn all_in_place<'a>(
    pointers: *const *mut u8,
    lens: *const usize,
    count: usize,
) -> Result<Vec<&'a mut [u8]>, Failure> {
    // SAFETY: both arrays have `count` items, and each pointer is valid for its length and overlaps no other.
    unsafe {
        input(pointers, count)?
            .iter()
            .zip(input(lens, count)?)
            .map(|(&pointer, &len)| in_place(pointer, len))
            .collect()
    }
}

pub(crate) unsafe fn object<'a, T>(pointer: *const T) -> Result<&'a T, Failure> {
    // SAFETY: it is NULL or came from `hand_over`, and no other thread changes the object.
    unsafe { pointer.as_ref() }.ok_or(Failure(ABREAST_NULL_POINTER))
}

pub(crate) unsafe fn object_mut<'a, T>(pointer: *mut T) -> Result<&'a mut T, Failure> {
    // SAFETY: it is NULL or came from `hand_over`, and no other thread uses the object.
    unsafe { pointer.as_mut() }.ok_or(Failure(ABREAST_NULL_POINTER))
}

/// Objects that are all to be changed, and so must all differ.
pub(crate) unsafe fn objects_mut<'a, T>(
    pointers: *const *mut T,
    count: usize,
) -> Result<Vec<&'a mut T>, Failure> {
    // SAFETY: the array has `count` items.
    let pointers = unsafe { input(pointers, count) }?;
    let mut sorted = pointers.to_vec();
    sorted.sort_unstable();
    if sorted.windows(2).any(|pair| pair[0] == pair[1] && !pair[0].is_null()) {
        return Err(Failure(crate::status::ABREAST_REPEATED_OBJECT));
    }
    // SAFETY: no object is borrowed twice, as they all differ.
    pointers.iter().map(|&pointer| unsafe { object_mut(pointer) }).collect()
}

pub(crate) unsafe fn hand_over<T>(place: *mut *mut T, object: T) -> Result<(), Failure> {
    check(place, 1)?;
    // SAFETY: it is not NULL, so it points to a place for a pointer.
    unsafe { place.write(Box::into_raw(Box::new(object))) };
    Ok(())
}

pub(crate) unsafe fn free<T>(pointer: *mut T) {
    if !pointer.is_null() {
        // SAFETY: `hand_over` has made it from a box, and it is freed only once.
        drop(unsafe { Box::from_raw(pointer) });
    }
}
