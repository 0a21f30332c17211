//! The native methods of `dev.dexhone.gradle.Core`. Options cross as JSON.

mod sink;
mod supervisor;

use std::any::Any;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use dexhone::{Bytes, Options};
use jni::objects::{JClass, JObject, JString};
use jni::strings::JNIString;
use jni::sys::jint;
use jni::{Env, EnvUnowned, JValue, jni_mangle, jni_sig, jni_str};
use log::{Level, LevelFilter};

use supervisor::Host;

/// As in the command: passes make many small allocations on all threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `String optimize(String options, int maxLevel, Host host)`, which returns a line on the gain.
#[jni_mangle("dev.dexhone.gradle.Core")]
pub fn optimize<'local>(
    mut env: EnvUnowned<'local>,
    _: JClass<'local>,
    options: JString<'local>,
    max_level: jint,
    host: JObject<'local>,
) -> JString<'local> {
    let outcome = env.with_env(|env| -> Result<_, Failure> {
        let options = Options::from_json(&options.try_to_string(env)?)?;
        let max_level = LevelFilter::iter().filter(|&it| it as jint <= max_level).max();
        let work = |is_cancelled: &AtomicBool| {
            dexhone::optimize_with_progress(&options, |_| {
                match is_cancelled.load(Ordering::Relaxed) {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                }
            })
        };
        let mut host = JavaHost { env, object: host };
        let report = supervisor::run(&mut host, max_level.unwrap_or(LevelFilter::Off), work)??;
        Ok(env.new_string(describe_gain(report.bytes))?)
    });
    outcome.resolve::<Throw>()
}

/// `String passes()`, which returns their names, one a line.
#[jni_mangle("dev.dexhone.gradle.Core")]
pub fn passes<'local>(mut env: EnvUnowned<'local>, _: JClass<'local>) -> JString<'local> {
    let outcome = env.with_env(|env| -> Result<_, Failure> {
        let names: Vec<_> = dexhone::passes().map(|(name, _)| name).collect();
        Ok(env.new_string(names.join("\n"))?)
    });
    outcome.resolve::<Throw>()
}

fn describe_gain(Bytes { before, after, .. }: Bytes) -> String {
    let percent = (after.raw as f64 / before.raw as f64 - 1.0) * 100.0;
    format!("dex {} -> {} bytes ({percent:+.2}%)", before.raw, after.raw)
}

/// A `Core.Host`.
struct JavaHost<'e, 'local> {
    env: &'e mut Env<'local>,
    object: JObject<'local>,
}

impl Host for JavaHost<'_, '_> {
    type Error = jni::errors::Error;

    fn log(&mut self, level: Level, message: &str) -> Result<(), Self::Error> {
        // Without a frame, each message would live until the native method returns.
        self.env.with_local_frame(1, |env| {
            let message = env.new_string(message)?;
            let arguments = [JValue::Int(level as jint), JValue::Object(&message)];
            let signature = jni_sig!("(ILjava/lang/String;)V");
            env.call_method(&self.object, jni_str!("log"), signature, &arguments)?.v()
        })
    }

    fn is_cancelled(&mut self) -> Result<bool, Self::Error> {
        self.env.call_method(&self.object, jni_str!("isCancelled"), jni_sig!("()Z"), &[])?.z()
    }
}

enum Failure {
    Core(dexhone::Error),
    Jni(jni::errors::Error),
}

impl From<dexhone::Error> for Failure {
    fn from(error: dexhone::Error) -> Failure {
        Failure::Core(error)
    }
}

impl From<jni::errors::Error> for Failure {
    fn from(error: jni::errors::Error) -> Failure {
        Failure::Jni(error)
    }
}

/// Turns each error and panic into a Java exception.
struct Throw;

impl<T: Default> jni::errors::ErrorPolicy<T, Failure> for Throw {
    type Captures<'local: 'method, 'method> = ();

    fn on_error<'local: 'method, 'method>(
        env: &mut Env<'local>,
        (): &mut (),
        failure: Failure,
    ) -> jni::errors::Result<T> {
        match failure {
            Failure::Core(error @ dexhone::Error::Cancelled) => {
                throw(env, "java/util/concurrent/CancellationException", &error.to_string())
            }
            Failure::Core(error) => throw(env, EXCEPTION, &error.to_string()),
            Failure::Jni(error) => throw(env, EXCEPTION, &format!("a JNI call failed: {error}")),
        }
    }

    fn on_panic<'local: 'method, 'method>(
        env: &mut Env<'local>,
        (): &mut (),
        payload: Box<dyn Any + Send>,
    ) -> jni::errors::Result<T> {
        throw(env, EXCEPTION, &describe_panic(&*payload))
    }
}

const EXCEPTION: &str = "dev/dexhone/gradle/DexhoneException";

fn throw<T: Default>(env: &mut Env<'_>, class: &str, message: &str) -> jni::errors::Result<T> {
    // What the host itself threw says more than our account of it.
    if !env.exception_check() {
        match env.throw_new(JNIString::new(class), JNIString::new(message)) {
            Ok(()) | Err(jni::errors::Error::JavaException) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(T::default())
}

fn describe_panic(payload: &(dyn Any + Send)) -> String {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    format!("Dexhone panicked, which is a fault of its own and not of the app: {message}")
}

#[cfg(test)]
mod tests {
    use std::panic;

    use super::*;

    #[test]
    fn both_kinds_of_panic_keep_their_message() {
        let index = 7;
        let formatted = panic::catch_unwind(|| panic!("no block {index}")).unwrap_err();
        assert!(describe_panic(&*formatted).ends_with(": no block 7"));
        let literal = panic::catch_unwind(|| panic!("no block")).unwrap_err();
        assert!(describe_panic(&*literal).ends_with(": no block"));
    }
}
