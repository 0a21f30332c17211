//! The text that closes each page of `--help`.

pub const ALL: &str = "\
Examples:
  dexhone optimize app.apk -o out.apk --build-dir app/build
  dexhone diff app.apk out.apk
  dexhone help optimize

Exit status: 0 done, 1 bad input or a failed check, 2 bad usage.";

pub const OPTIMIZE: &str = "\
Examples:
  After a minified Gradle build. This saves the most, and writes out-mapping.txt:
    dexhone optimize app-release.apk -o out.apk --build-dir app/build

  The same with R8's files named one by one:
    dexhone optimize app.aab -o out.aab --lib android.jar --keep-rules configuration.txt \\
        --mapping-in mapping.txt --mapping-out out-mapping.txt

  Any app, signed. Every class and member stays, and so does its mapping:
    dexhone optimize app.apk -o out.apk --ks release.jks --ks-pass env:STORE_PASSWORD

  In CI, with budgets and a report:
    dexhone optimize app.apk -o out.apk --max-download-size 9MB --report report.html \\
        --baseline-report main.json --max-growth 0.5%

  Leave a library alone, and one method to one pass:
    dexhone optimize app.apk -o out.apk --exclude 'com.vendor.**' \\
        --exclude 'inline:com.example.Cart.total'";

pub const EXPLAIN: &str = "\
The flags are those of optimize, but nothing is written.

Examples:
  dexhone explain com.example.Cart app.apk --build-dir app/build
  dexhone explain 'Cart.add(int)' --config dexhone.toml";

pub const BISECT: &str = "\
Each trial is written to the output, and then the test runs. Exit status 0 means that it passes.

Examples:
  The flags of the run that fails, then a script that installs out.apk and tries it:
    dexhone bisect app.apk -o out.apk --ks debug.jks --ks-pass env:PASSWORD -- ./smoke-test out.apk

  A test that may hang, of a fault that shows only at times:
    dexhone bisect --config dexhone.toml --runs 5 -- timeout 60 ./smoke-test";

pub const DUMP: &str = "\
Examples:
  dexhone dump app.apk --class com.example.Cart
  dexhone dump app.apk --class com.example.Cart --method total --ir";

pub const VERIFY: &str = "\
Example:
  dexhone verify out.apk --lib android.jar";

pub const DIFF: &str = "\
Examples:
  dexhone diff app.apk out.apk --rows 20
  dexhone diff main.apk branch.apk --before-mapping main.txt --after-mapping branch.txt \\
      --format markdown";

pub const COMPLETIONS: &str = "\
Examples:
  dexhone completions bash > ~/.local/share/bash-completion/completions/dexhone
  dexhone completions fish > ~/.config/fish/completions/dexhone.fish";

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use crate::cli::args::Cli;

    #[test]
    fn every_example_is_a_valid_command_line() {
        let (cli, mut count) = (Cli::command(), 0);
        for help in cli.get_subcommands().filter_map(|it| it.get_after_help()) {
            let text = help.to_string().replace("\\\n", "");
            for line in text.lines().filter(|line| line.trim_start().starts_with("dexhone ")) {
                let words = line.split_whitespace().take_while(|&word| word != ">");
                let result = Cli::try_parse_from(words.map(|word| word.trim_matches('\'')));
                assert_eq!(result.err().map(|error| error.to_string()), None, "{line}");
                count += 1;
            }
        }
        assert!(count >= 12, "{count}");
    }
}
