//! Runs the work on another thread, while the caller's passes on its log and watches for
//! cancellation. So only a thread that the JVM knows ever calls the JVM.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use log::{Level, LevelFilter};

use crate::sink::{self, Message};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub trait Host {
    type Error;

    fn log(&mut self, level: Level, message: &str) -> Result<(), Self::Error>;
    fn is_cancelled(&mut self) -> Result<bool, Self::Error>;
}

/// Returns once `work` has. Its flag is raised when the host cancels or fails.
pub fn run<H: Host, T: Send>(
    host: &mut H,
    max_level: LevelFilter,
    work: impl FnOnce(&AtomicBool) -> T + Send,
) -> Result<T, H::Error> {
    let is_cancelled = AtomicBool::new(host.is_cancelled()?);
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        let worker = scope.spawn(|| {
            let _connection = sink::connect(sender, max_level);
            work(&is_cancelled)
        });
        let relayed = relay(host, receiver, &is_cancelled);
        is_cancelled.fetch_or(relayed.is_err(), Ordering::Relaxed);
        let result = worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
        relayed.map(|()| result)
    })
}

fn relay<H: Host>(
    host: &mut H,
    messages: Receiver<Message>,
    is_cancelled: &AtomicBool,
) -> Result<(), H::Error> {
    loop {
        match messages.recv_timeout(POLL_INTERVAL) {
            Ok((level, message)) => host.log(level, &message)?,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
        is_cancelled.fetch_or(host.is_cancelled()?, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::panic::AssertUnwindSafe;
    use std::time::Instant;

    use super::*;

    /// Cancels at the message `stop`, and fails at `fail`.
    #[derive(Default)]
    struct Recorder(Vec<String>);

    impl Host for Recorder {
        type Error = &'static str;

        fn log(&mut self, level: Level, message: &str) -> Result<(), Self::Error> {
            self.0.push(format!("{level} {message}"));
            if message == "fail" { Err("the host failed") } else { Ok(()) }
        }

        fn is_cancelled(&mut self) -> Result<bool, Self::Error> {
            Ok(self.0.iter().any(|it| it.ends_with("stop")))
        }
    }

    fn log_and_wait(message: &str, is_cancelled: &AtomicBool) {
        log::warn!("{message}");
        let start = Instant::now();
        while !is_cancelled.load(Ordering::Relaxed) {
            assert!(start.elapsed() < Duration::from_secs(60), "the flag was never raised");
            thread::sleep(Duration::from_millis(1));
        }
    }

    #[test]
    fn each_of_two_hosts_gets_the_records_of_its_own_run_down_to_its_level() {
        let records = |name: &str, max_level| {
            let mut host = Recorder::default();
            let work = |_: &AtomicBool| {
                log::warn!("{name}");
                log::warn!(target: "jni", "another crate's");
                thread::scope(|scope| drop(scope.spawn(|| log::info!("{name}"))));
            };
            run(&mut host, max_level, work).unwrap();
            host.0
        };
        thread::scope(|scope| {
            scope.spawn(|| assert_eq!(records("a", LevelFilter::Warn), ["WARN a"]));
            scope.spawn(|| assert_eq!(records("b", LevelFilter::Info), ["WARN b", "INFO b"]));
        });
    }

    #[test]
    fn a_host_that_cancels_or_fails_stops_the_work() {
        for (message, expected) in [("stop", Ok(())), ("fail", Err("the host failed"))] {
            let work = |flag: &AtomicBool| log_and_wait(message, flag);
            assert_eq!(run(&mut Recorder::default(), LevelFilter::Warn, work), expected);
        }
    }

    #[test]
    fn a_panic_reaches_the_caller_and_the_next_run_works() {
        let mut host = Recorder::default();
        let panics = || run(&mut host, LevelFilter::Warn, |_| -> u8 { panic!("a fault") });
        let payload = panic::catch_unwind(AssertUnwindSafe(panics)).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&"a fault"));
        assert_eq!(run(&mut host, LevelFilter::Warn, |_| 7), Ok(7));
    }
}
