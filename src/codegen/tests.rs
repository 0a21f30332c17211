//! Random functions go to dex and back, and must behave as before.

use super::*;
use crate::dex::{Code, Reg};
use crate::ir;
use crate::testing::{access, assert_same_behaviour, random_ssa};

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
    let mut program = Program::for_test(Default::default(), "");
    let reads: String = (1..300).map(|it| format!("v{it}:int = sget LA;->x:I\n")).collect();
    let writes: String = (1..300).map(|it| format!("sput v{it}, LA;->x:I\n")).collect();
    let text = format!(
        "static LA;->f(Ljava/lang/Object;)V v0\nb0:\nmonitor-enter v0\n{reads}{writes}monitor-exit v0\nreturn"
    );
    let func = ir::text::parse(&text, &mut program.names).unwrap();
    let body = generate(&program, Devices::new(30), Favour::Speed, func.clone()).unwrap();
    assert!(body.registers > 256);
    assert_eq!(typecheck::check(&program, func.method, access(false), &body).err(), None);
}
