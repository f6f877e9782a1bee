fn main() {
    // The configuration lives at the root of the repository, beside the icons and the front end.
    std::env::set_current_dir("..").expect("the crate is inside the repository");
    tauri_build::build();
    println!("cargo:rerun-if-changed=../ui/dist");
}
