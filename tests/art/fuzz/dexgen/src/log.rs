//! The class through which programs reach `support.Digest`.
//!
//! Code that names a class outside the app may not link on every device, so Dexhone would leave it in
//! its class. Only these methods have to stay, and nothing can see past them.

use crate::assembler::split_proto;

pub const MIX: &str = "mix(IJIFLjava/lang/Object;I)I";
const METHODS: [&str; 11] = [
    "log(I)V",
    "log(J)V",
    "log(F)V",
    "log(D)V",
    "log(Ljava/lang/Object;)V",
    "next()I",
    "pass(Ljava/lang/Object;)Ljava/lang/Object;",
    "run(Ljava/lang/Runnable;)V",
    "holds(Ljava/lang/Object;)V",
    "where()V",
    MIX,
];

/// The text of `support.Log`, which goes into a dex file once for all programs.
pub fn log_class() -> String {
    let method = |signature: &str| {
        let (params, returns) = split_proto(signature.trim_start_matches(char::is_alphabetic));
        let words: usize =
            params.iter().map(|&it| if matches!(it, "J" | "D") { 2 } else { 1 }).sum();
        let call = match words {
            0 => "invoke-static {}".into(),
            _ => format!("invoke-static/range {{v1 .. v{words}}}"),
        };
        let end = match returns {
            "V" => "return-void",
            "I" => "move-result v0\nreturn v0",
            _ => "move-result-object v0\nreturn-object v0",
        };
        format!(
            ".method public static {signature}\n.registers {}\n.line 1\n\
             {call}, Lsupport/Digest;->{signature}\n{end}\n.end method\n",
            words + 1
        )
    };
    let head = ".class public Lsupport/Log;\n.super Ljava/lang/Object;\n.source \"Log.java\"\n";
    head.to_owned() + &METHODS.map(method).concat()
}
