//! Names the targets for which `abreast-lanes` has vectors.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(x86, arm, wasm)");
    let target = |what| env::var(format!("CARGO_CFG_TARGET_{what}")).unwrap_or_default();
    let has = |feature| target("FEATURE").split(',').any(|enabled| enabled == feature);
    match target("ARCH").as_str() {
        "x86_64" if has("sse2") => println!("cargo::rustc-cfg=x86"),
        "aarch64" if has("neon") && target("ENDIAN") == "little" => {
            println!("cargo::rustc-cfg=arm")
        }
        "wasm32" if has("simd128") => println!("cargo::rustc-cfg=wasm"),
        _ => {}
    }
}
