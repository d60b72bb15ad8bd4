//! Links the peers that `run` installs in `target/peers`.

fn main() {
    let peers = concat!(env!("CARGO_MANIFEST_DIR"), "/target/peers");
    println!("cargo:rerun-if-changed=src/peers/khronos.cpp");
    println!("cargo:rustc-env=PEERS={peers}");
    println!("cargo:rustc-link-search=native={peers}/lib");
    println!("cargo:rustc-link-arg=-Wl,-rpath,{peers}/lib");

    #[cfg(feature = "swscale")]
    {
        println!("cargo:rerun-if-changed=src/peers/swscale.c");
        cc::Build::new().include(format!("{peers}/include")).file("src/peers/swscale.c").compile("swscale_shim");
        println!("cargo:rustc-link-lib=swscale");
        println!("cargo:rustc-link-lib=avutil");
    }

    #[cfg(feature = "khronos")]
    {
        let mut shim = cc::Build::new();
        shim.cpp(true).std("c++17").include(format!("{peers}/include")).file("src/peers/khronos.cpp").compile("shim");
        for library in ["glslang", "glslang-default-resource-limits", "SPIRV-Tools-opt", "SPIRV-Tools"] {
            println!("cargo:rustc-link-lib={library}");
        }
    }
}
