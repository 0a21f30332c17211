//! Finding tools and files in the Android SDK.

use std::path::PathBuf;
use std::{env, fs};

pub fn home() -> Option<PathBuf> {
    env::var_os("ANDROID_HOME").filter(|home| !home.is_empty()).map(PathBuf::from)
}

/// The `apksigner` of the newest build tools under `ANDROID_HOME`.
pub fn apksigner() -> Option<PathBuf> {
    let name = if cfg!(windows) { "apksigner.bat" } else { "apksigner" };
    let versions = fs::read_dir(home()?.join("build-tools")).ok()?.flatten();
    let tools = versions.map(|it| (rank(&it.file_name().to_string_lossy()), it.path().join(name)));
    Some(tools.filter(|(_, tool)| tool.is_file()).max()?.1)
}

/// The list of API levels that a platform of the SDK has beside its `android.jar`.
pub fn api_versions(libraries: &[PathBuf]) -> Option<PathBuf> {
    let jars = libraries.iter().filter(|path| path.ends_with("android.jar"));
    jars.map(|jar| jar.with_file_name("data").join("api-versions.xml")).find(|path| path.is_file())
}

/// Orders `9.0.0` before `35.0.0-rc1`, and that before `35.0.0`.
fn rank(version: &str) -> (Vec<u32>, bool) {
    let numbers = version.split(['.', '-']).map_while(|part| part.parse().ok());
    (numbers.collect(), !version.contains('-'))
}
