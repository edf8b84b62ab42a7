use std::env;
use std::process::Command;

fn main() {
    let shim = "src/peers/ipsec_mb.c";
    println!("cargo::rerun-if-changed={shim}");
    cc::Build::new().file(shim).compile("ipsec_mb_shim");
    println!("cargo::rustc-link-lib=IPSec_MB");
    if env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        build_native_peers();
    }
}

/// Cargo has one set of flags for a whole build, so the peers that need their own get a build of their own.
fn build_native_peers() {
    let folder = env::current_dir().expect("the package has a folder").join("native");
    println!("cargo::rerun-if-changed=native/src");
    println!("cargo::rerun-if-changed=native/Cargo.lock");
    let mut cargo = Command::new(env::var_os("CARGO").expect("Cargo runs this script"));
    cargo.args(["build", "--quiet", "--release", "--locked", "--target-dir", "target"]);
    cargo.current_dir(&folder).env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-cpu=native");
    assert!(cargo.status().is_ok_and(|status| status.success()), "native/ did not build");
    let built = folder.join("target/release");
    println!("cargo::rustc-link-search={}", built.display());
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", built.display());
    println!("cargo::rustc-link-lib=abreast_bench_native");
}
