//! What `src/module.ts` calls. No call keeps anything, so JavaScript has nothing to free: a stream is
//! its saved state.
//!
//! A call's input is a list of byte strings. It lies in one buffer as 32-bit offsets, one more than
//! there are strings, and then the bytes. Its output or its error replaces the content of another.

// Without `std`, no message of a panic is kept, which makes the modules much smaller.
#![cfg_attr(target_family = "wasm", no_std)]

extern crate alloc;

use alloc::string::ToString;
use alloc::vec;
use alloc::vec::Vec;

use abreast::{Algorithm, Engine, Error, Hasher};
use spin::mutex::SpinMutex;

#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

#[cfg(target_family = "wasm")]
#[panic_handler]
fn trap(_: &core::panic::PanicInfo<'_>) -> ! {
    core::arch::wasm32::unreachable()
}

static INPUT: SpinMutex<Vec<u8>> = SpinMutex::new(Vec::new());
static OUTPUT: SpinMutex<Vec<u8>> = SpinMutex::new(Vec::new());

/// Defines a module's `call`. With `true` the module has only MD5, and is as small as can be.
#[macro_export]
macro_rules! module {
    ($is_small:literal) => {
        // SAFETY: nothing else in the module has this name.
        #[unsafe(no_mangle)]
        pub extern "C" fn call(job: u32, algorithm: usize, digest_len: usize, count: usize) -> i32 {
            $crate::answer::<$is_small>(job, algorithm, digest_len, count)
        }
    };
}

/// Returns where to put an input of `len` bytes.
// SAFETY: nothing else in the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn input(len: usize) -> *mut u8 {
    let mut input = INPUT.lock();
    let len = len.max(input.len());
    input.resize(len, 0);
    input.as_mut_ptr()
}

// SAFETY: nothing else in the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn output() -> *const u8 {
    OUTPUT.lock().as_ptr()
}

/// Returns the length of the output, or minus that of an error's text.
pub fn answer<const IS_SMALL: bool>(
    job: u32,
    algorithm: usize,
    digest_len: usize,
    count: usize,
) -> i32 {
    let input = INPUT.lock();
    let (offsets, bytes) = input.split_at(4 * (count + 1));
    let offsets = offsets.as_chunks().0.iter().map(|&offset| u32::from_le_bytes(offset) as usize);
    let strings =
        Vec::from_iter(offsets.clone().zip(offsets.skip(1)).map(|(start, end)| &bytes[start..end]));
    let engine = || {
        Engine::new(if IS_SMALL { Algorithm::Md5 } else { Algorithm::ALL[algorithm] })
            .with_digest_len(digest_len)
    };
    let result = match job {
        0 if IS_SMALL => Ok(b"\0\x10md5".into()),
        0 => describe(strings[0], digest_len),
        1 if IS_SMALL => engine().map(|engine| hash_as_streams(engine, &strings)),
        1 => engine().and_then(|engine| hash_as_batch(engine, &strings)),
        2 => engine().and_then(|engine| update(engine, &strings)),
        _ => engine().and_then(|engine| finish(engine, &strings)),
    };
    let (sign, bytes) = match result {
        Ok(bytes) => (1, bytes),
        // No other error can happen there, and the library's messages would add 6 KB.
        Err(_) if IS_SMALL => (-1, b"the saved state is damaged, or is not one of md5".into()),
        Err(error) => (-1, error.to_string().into()),
    };
    let len = bytes.len() as i32;
    *OUTPUT.lock() = bytes;
    sign * len
}

/// An algorithm's place in the list of all, the length of its digests unless one is given, and its name.
fn describe(name: &[u8], digest_len: usize) -> Result<Vec<u8>, Error> {
    let algorithm: Algorithm = str::from_utf8(name).unwrap_or_default().parse()?;
    let place = Algorithm::ALL.iter().take_while(|&&other| other != algorithm).count();
    let digest_len = if digest_len == 0 { algorithm.digest_len() } else { digest_len };
    Ok([&[place as u8, digest_len as u8], algorithm.name().as_bytes()].concat())
}

fn hash_as_batch(engine: Engine, messages: &[&[u8]]) -> Result<Vec<u8>, Error> {
    let mut digests = vec![0; messages.len() * engine.digest_len()];
    abreast::hash_many_into(engine, messages, &mut digests).map(|()| digests)
}

/// This is slower on short messages, but leaves out the scheduler for batches, a third of the code.
fn hash_as_streams(engine: Engine, messages: &[&[u8]]) -> Vec<u8> {
    let mut digests = Vec::with_capacity(messages.len() * engine.digest_len());
    for window in messages.chunks(96) {
        let mut hashers = vec![Hasher::new(engine); window.len()];
        Hasher::update_many(hashers.iter_mut().zip(window.iter().copied()).collect::<Vec<_>>());
        Hasher::finalize_many(hashers).iter().for_each(|digest| digests.extend_from_slice(digest));
    }
    digests
}

/// Takes a state and a piece for each stream, where no bytes are the state of a new one. Gives each
/// new state after its length in two bytes.
fn update(engine: Engine, strings: &[&[u8]]) -> Result<Vec<u8>, Error> {
    let (pairs, _) = strings.as_chunks::<2>();
    let start = |[state, _]: &[&[u8]; 2]| {
        if state.is_empty() { Ok(Hasher::new(engine)) } else { Hasher::restore(engine, state) }
    };
    let mut hashers = pairs.iter().map(start).collect::<Result<Vec<_>, _>>()?;
    Hasher::update_many(
        hashers.iter_mut().zip(pairs.iter().map(|&[_, piece]| piece)).collect::<Vec<_>>(),
    );
    hashers.iter().try_fold(Vec::new(), |mut all, hasher| {
        let state = hasher.save()?;
        all.extend((state.len() as u16).to_le_bytes().iter().chain(&state));
        Ok(all)
    })
}

/// Gives the length of one stream's message in eight bytes, and its digest.
fn finish(engine: Engine, states: &[&[u8]]) -> Result<Vec<u8>, Error> {
    let hasher = Hasher::restore(engine, states[0])?;
    Ok([&hasher.position().to_le_bytes()[..], &hasher.finalize()].concat())
}
