//! A hook can stop a run at each of its stages.

use std::fs;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use dexhone::{Error, Options, Progress, Stage};

#[test]
fn a_cancelled_run_goes_no_further_and_leaves_nothing() {
    for stage in [Stage::Reading, Stage::Optimizing, Stage::Writing, Stage::Saving] {
        let directory = tempfile::tempdir().unwrap();
        let mut options = Options::default();
        options.inputs = vec!["samples/hello.dex".into()];
        options.output = Some(directory.path().join("out"));
        options.mapping_out = Some(directory.path().join("mapping.txt"));
        options.report = vec![directory.path().join("report.json")];
        // A second thread could report a step that it had begun before.
        options.threads = Some(1);

        let is_cancelled = AtomicBool::new(false);
        let hook = |progress: Progress| {
            assert!(!is_cancelled.load(Ordering::Relaxed), "{progress:?} after cancelling");
            let is_loop = matches!(stage, Stage::Optimizing | Stage::Writing);
            if progress.stage != stage || (is_loop && progress.done == 0) {
                return ControlFlow::Continue(());
            }
            is_cancelled.store(true, Ordering::Relaxed);
            ControlFlow::Break(())
        };
        let result = dexhone::optimize_with_progress(&options, hook);
        assert!(matches!(result, Err(Error::Cancelled)), "{stage:?}: {result:?}");
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0, "{stage:?}");
    }
}
