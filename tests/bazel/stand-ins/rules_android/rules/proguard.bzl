"""The rules that R8 is given, which leave out those inside jars."""

proguard = struct(get_proguard_specs = lambda ctx, aapt_rules: ctx.files.proguard_specs + [aapt_rules])
