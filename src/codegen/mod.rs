//! From the IR back to dex, and the check of what comes out.

pub mod typecheck;
