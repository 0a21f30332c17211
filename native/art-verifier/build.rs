fn main() {
    println!("cargo::rerun-if-changed=src");
    #[cfg(feature = "bridge")]
    cxx_build::bridge("src/lib.rs").file("src/libart.cc").std("c++17").compile("libart-bridge");
}
