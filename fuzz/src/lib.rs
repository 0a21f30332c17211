//! What the targets share. Their properties are in `src/fuzzing/` of the main crate.

/// Handing small inputs to other threads costs more than the work, and blurs the coverage.
pub fn use_one_thread() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
}
