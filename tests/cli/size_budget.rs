//! `--max-dex-size`.

use crate::make::{HELLO, numbered};
use crate::sandbox::Sandbox;

#[test]
fn the_budget_holds_all_files_to_the_byte_and_a_failure_writes_only_the_report() {
    let sandbox = Sandbox::new();
    sandbox.write("second.dex", numbered(2));
    let args = "hello.dex second.dex -o out --mapping-out out/mapping.txt";
    sandbox.optimize(args);
    let size = sandbox.read("out/classes.dex").len() + sandbox.read("out/classes2.dex").len();
    sandbox.optimize(&format!("{args} --max-dex-size {size}"));

    sandbox.write("out/classes.dex", HELLO);
    sandbox.write("out/mapping.txt", "old");
    let over = format!("optimize {args} --max-dex-size {} --report why.json", size - 1);
    let printed = sandbox.run(&over, 1).err;
    assert!(
        printed.contains(" bytes, 1 more than the ") && printed.contains("why.json"),
        "{printed}"
    );
    assert_eq!(sandbox.json("why.json")["bytes"]["after"]["raw"], size);
    assert!(sandbox.read("out/classes.dex") == HELLO && sandbox.text("out/mapping.txt") == "old");
    assert_eq!(sandbox.list("out"), ["classes.dex", "classes2.dex", "mapping.txt"]);
}

#[test]
fn a_size_is_bytes_or_has_a_unit() {
    let sandbox = Sandbox::new();
    sandbox.refuses("hello.dex -o out --max-dex-size 1.5KiB", 1, &["than the 1,536 of"]);
    for (value, status, part) in [
        ("1_500", 1, "than the 1,500 of"),
        ("'1.5 kB'", 1, "than the 1,500 of"),
        ("'1,5 MB'", 2, "c.toml:2: max-dex-size is not a size"),
        ("-1", 2, "c.toml:2: max-dex-size is not a size"),
    ] {
        sandbox.write("c.toml", format!("\nmax-dex-size = {value}"));
        sandbox.refuses("hello.dex -o out --config c.toml", status, &[part]);
    }
    sandbox.write("c.toml", "max-dex-size = 1");
    sandbox.optimize("hello.dex -o out --config c.toml --max-dex-size 1MB");
    sandbox.run("optimize hello.dex -o out --max-dex-size large", 2);
}
