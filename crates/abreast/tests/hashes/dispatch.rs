//! Engines offer what the CPU has and the caller allows, and no more.

use abreast::{Algorithm, Backend, Engine, Error};

fn names(engine: Engine) -> Vec<&'static str> {
    engine.kernels().map(|kernel| kernel.name()).collect()
}

/// Under an emulator, `ABREAST_TEST_CPU` lists what its CPU model must be found to have.
#[test]
fn the_cpu_is_detected() {
    let mut found = vec![Backend::best().name()];
    for (algorithm, kernel, feature) in [
        (Algorithm::Sha256, "sha", "sha"),
        (Algorithm::Sha512, "sha", "sha512"),
        (Algorithm::Whirlpool, "gfni", "gfni"),
    ] {
        found.extend(names(algorithm.into()).contains(&kernel).then_some(feature));
    }
    let untested: Vec<_> = Backend::ALL.iter().filter(|backend| !backend.is_available()).collect();
    println!("this CPU has {found:?}; skipped: {untested:?}");
    if let Ok(expected) = std::env::var("ABREAST_TEST_CPU") {
        assert_eq!(found.join(","), expected);
    }
    let has_simd = cfg!(target_feature = "simd128")
        || cfg!(any(
            target_arch = "x86_64",
            all(target_arch = "aarch64", target_endian = "little")
        ));
    assert_eq!(Backend::best() != Backend::Portable, has_simd);
}

#[test]
fn a_backend_is_a_ceiling() {
    let available: Vec<_> = Backend::available().collect();
    for &algorithm in Algorithm::ALL {
        for (level, &backend) in available.iter().enumerate() {
            let engine = Engine::new(algorithm).with_backend(backend).unwrap();
            assert!(engine.kernels().all(|kernel| available[..=level].contains(&kernel.backend())));
            for count in [0, 1, 2, 7, 64, usize::MAX] {
                assert!(names(engine).contains(&engine.kernel_for(count).name()));
            }
            assert!(
                names(engine.without_sha_instructions()).iter().all(|name| !name.contains("sha"))
            );
        }
    }
}

#[test]
fn kernel_names_are_unique() {
    for &algorithm in Algorithm::ALL {
        let names = names(algorithm.into());
        assert_eq!(names.iter().collect::<std::collections::HashSet<_>>().len(), names.len());
    }
}

#[test]
fn what_is_missing_is_an_error() {
    let engine = Engine::new(Algorithm::Md5);
    let missing = *Backend::ALL.iter().find(|backend| !backend.is_available()).unwrap();
    let error = engine.with_backend(missing).unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with(&format!("this CPU lacks the backend {missing}; it has portable"))
    );
    assert!(matches!(engine.with_kernel("sha"), Err(Error::UnavailableKernel { .. })));
    assert!(matches!("avx3".parse::<Backend>(), Err(Error::UnknownBackend { .. })));
    assert_eq!("AVX2".parse(), Ok(Backend::Avx2));
}

#[test]
fn kernels_that_never_win_need_a_feature_and_are_never_chosen() {
    if Backend::best() == Backend::Portable {
        return;
    }
    let name = if Backend::Neon.is_available() { "neon+scalar" } else { "sse2+scalar" };
    let engine = Engine::new(Algorithm::Sha256).without_sha_instructions();
    let pinned = engine.with_kernel(name);
    assert_eq!(pinned.is_ok(), cfg!(feature = "all-kernels"));
    if let Err(error) = pinned {
        assert!(error.to_string().contains("the Cargo feature `all-kernels`"), "{error}");
    }
    assert!((1..=64).all(|count| engine.kernel_for(count).name() != name));
}

#[test]
fn whirlpool_uses_tables_only_if_there_is_nothing_else() {
    for engine in crate::dispatching(Algorithm::Whirlpool) {
        let has_choice = names(engine) != ["table"];
        assert!((1..=64).all(|count| (engine.kernel_for(count).name() != "table") == has_choice));
    }
}
