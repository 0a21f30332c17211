//! The place where methods are optimized. With no passes, they are only counted.

use super::Report;
use crate::program::Program;

/// Returns how many methods have new code, for each file.
pub fn optimize(program: &mut Program<'_>, report: &mut Report) -> Vec<usize> {
    let classes = program.files.iter().flat_map(|file| &file.classes);
    let methods = classes.flat_map(|class| &class.methods).filter(|method| method.code.is_some());
    report.methods.total = methods.count();
    vec![0; program.files.len()]
}
