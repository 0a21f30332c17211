//! From the paths that the options name to a program, and to what else those files say of it.

mod build_dir;
pub mod homes;
pub mod load;
pub mod mapping_files;
pub mod min_api;
pub mod owners;
pub mod parts;
pub mod resources;
