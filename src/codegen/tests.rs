//! Random functions go to dex and back, and must behave as before.

use super::*;
use crate::dex::{Code, Reg};
use crate::ir;
use crate::testing::{access, assert_same_behaviour, random_ssa};
use crate::typecheck;

/// Returns the most registers that a function took.
fn round_trip(seeds: u64, variables: usize) -> Reg {
    let mut most = 0;
    for seed in 0..seeds {
        let (program, func) = random_ssa(seed, variables);
        let (names, access) = (&program.names, access(func.has_receiver));
        let devices = Devices::new([21, 26, 30][seed as usize % 3]);
        let favour = if seed % 2 == 0 { Favour::Speed } else { Favour::Size };
        let body = match generate(&program, devices, favour, func.clone()) {
            Err(CodegenError::DeviceBug(devices::Hazard::JumpToLongMultiplyAdd)) => continue,
            result => {
                result.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{}", func.show(names)))
            }
        };
        let body = Code::assemble(&body, names, func.method, None).unwrap().decode().unwrap();
        if let Err(error) = typecheck::check(&program, func.method, access, &body) {
            panic!("seed {seed}: {error}\n{}\n{}", func.show(names), body.show(names));
        }
        let lifted = ir::lift(names, func.method, access, &body).unwrap();
        assert_eq!(ir::verify(names, &lifted), Ok(()), "seed {seed}");
        assert_same_behaviour(&program, &func, &lifted, &format!("seed {seed}"));
        most = most.max(body.registers);
    }
    most
}

/// Generates a static function, and asserts that the type checker takes the result.
#[track_caller]
fn well_typed_code(text: &str) -> Body {
    let mut program = Program::for_test(Default::default(), "");
    let func = ir::text::parse(text, &mut program.names).unwrap();
    let body = generate(&program, Devices::new(30), Favour::Speed, func.clone()).unwrap();
    assert_eq!(typecheck::check(&program, func.method, access(false), &body).err(), None);
    body
}

#[test]
fn few_values() {
    assert!(round_trip(1500, 2) > 0);
}

#[test]
fn more_values_than_low_registers() {
    assert!(round_trip(400, 8) > 32);
}

#[test]
fn more_values_than_a_byte_can_name() {
    assert!(round_trip(20, 120) > 256);
}

#[test]
fn a_locked_parameter_leaves_a_register_that_no_monitor_instruction_can_name() {
    let reads: String = (1..300).map(|it| format!("v{it}:int = sget LA;->x:I\n")).collect();
    let writes: String = (1..300).map(|it| format!("sput v{it}, LA;->x:I\n")).collect();
    let text = format!(
        "static LA;->f(Ljava/lang/Object;)V v0\nb0:\nmonitor-enter v0\n{reads}{writes}monitor-exit v0\nreturn"
    );
    assert!(well_typed_code(&text).registers > 256);
}

#[test]
fn a_locked_object_may_be_one_input_of_a_phi_that_is_locked_too() {
    let definitions = [
        ("v0", ""),
        ("v5", "v5:ref = sget-object LA;->a:Ljava/lang/Object;"),
        ("v5", "v5:ref = check-cast v0, Ljava/lang/String;"),
    ];
    for (outer, definition) in definitions {
        let text = format!(
            "static LA;->f(Ljava/lang/Object;Ljava/lang/Object;I)V v0, v1, v2
            b0:
                {definition}
                monitor-enter {outer}
                goto -> b1
            b1:
                v3:ref = phi b0: {outer}, b2: v1
                monitor-enter v3
                monitor-exit v3
                if-eq v2, 0 -> b2, b3
            b2:
                goto -> b1
            b3:
                monitor-exit {outer}
                return"
        );
        well_typed_code(&text);
    }
}

#[test]
fn a_lock_is_released_under_another_name_of_its_object() {
    let text = "static LA;->f(Ljava/lang/Object;Ljava/lang/Object;I)V v0, v1, v2
        b0:
            monitor-enter v1
            goto -> b1
        b1:
            v3:ref = phi b0: v0, b3: v5
            monitor-enter v3
            if-eq v2, 0 -> b2, b3
        b2:
            v4:ref = check-cast v3, Ljava/lang/String;
            goto -> b3
        b3:
            v5:ref = phi b1: v3, b2: v4
            monitor-exit v5
            if-eq v2, 1 -> b1, b4
        b4:
            monitor-exit v1
            return";
    well_typed_code(text);
}
