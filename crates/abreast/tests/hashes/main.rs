//! The public interface, on every kernel that the CPU offers. One binary, since each costs a boot
//! under an emulator.

mod api;
mod chains;
mod dispatch;
mod kernels;
mod keyed;
mod layouts;
mod lengths;
mod merkle;
mod oracles;
mod pool;
mod prefixes;
mod saved;
mod scheduler;
mod short;
mod streams;
mod trees;
mod vectors;

use abreast::{Algorithm, Backend, Engine};
use oracles::{oracle, with_oracle};

/// An engine for each kernel on its own.
fn pinned(algorithm: Algorithm) -> Vec<Engine> {
    let engine = Engine::new(algorithm);
    let names = engine.kernels().map(|kernel| kernel.name());
    names
        .filter(|name| abreast_testkit::is_selected(name))
        .map(|name| engine.with_kernel(name).unwrap())
        .collect()
}

/// An engine for each backend, with and without the SHA instructions.
fn dispatching(algorithm: Algorithm) -> Vec<Engine> {
    let backends =
        Backend::available().filter(|backend| abreast_testkit::is_selected(backend.name()));
    let engines = backends.map(|backend| Engine::new(algorithm).with_backend(backend).unwrap());
    engines.flat_map(|engine| [engine, engine.without_sha_instructions()]).collect()
}

/// Checks `hash_many` on each engine against the oracle.
fn check_batch(engines: &[Engine], messages: &[impl AsRef<[u8]> + Sync]) {
    let Some(first) = engines.first() else { return };
    let expected: Vec<_> =
        messages.iter().map(|message| oracle(first.algorithm(), message.as_ref())).collect();
    for &engine in engines {
        let digests = abreast::hash_many(engine, messages);
        assert_eq!(digests.len(), messages.len());
        for (index, (digest, expected)) in digests.iter().zip(&expected).enumerate() {
            let len = messages[index].as_ref().len();
            assert_eq!(digest.as_bytes(), expected, "{engine:?}, message {index} of {len} bytes");
        }
    }
}
