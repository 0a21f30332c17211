//! Where the core's `log` records go: to the host, or on Android to the system's log.

use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard, PoisonError};

use log::{Level, LevelFilter, Log, Metadata, Record};

pub type Message = (Level, String);

/// A record does not say which run it is from, so runs take turns. Each uses all cores anyway.
static TURN: Mutex<()> = Mutex::new(());
static FORWARDER: Forwarder = Forwarder(Mutex::new(None));

/// While it lives, records go to one run's channel. Dropping it closes the channel.
pub struct Connection {
    _turn: MutexGuard<'static, ()>,
}

/// Waits until no other run is connected.
pub fn connect(sender: Sender<Message>, max_level: LevelFilter) -> Connection {
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    #[cfg(target_os = "android")]
    android_logger::init_once(android_logger::Config::default().with_tag("dexhone"));
    // Only the first logger counts, so from the second run on, and on Android, this does nothing.
    let _ = log::set_logger(&FORWARDER);
    log::set_max_level(max_level);
    *FORWARDER.sender() = Some(sender);
    Connection { _turn: turn }
}

impl Drop for Connection {
    fn drop(&mut self) {
        *FORWARDER.sender() = None;
    }
}

struct Forwarder(Mutex<Option<Sender<Message>>>);

impl Forwarder {
    fn sender(&self) -> MutexGuard<'_, Option<Sender<Message>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Log for Forwarder {
    /// The `jni` crate logs too, and passing on one of its records would make the next.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("dexhone")
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata())
            && let Some(sender) = &*self.sender()
        {
            // A host that has failed no longer listens.
            let _ = sender.send((record.level(), record.args().to_string()));
        }
    }

    fn flush(&self) {}
}
