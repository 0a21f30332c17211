//! How the flags become [`Options`]. Each overrides its key in the config file.

use dexhone::{DiffOptions, Error, Options, Password, Selection};

use super::{Budgets, Common, Diff, Dump, Optimize, Pipeline, Signing, Verify};
use crate::cli::sdk;

impl Optimize {
    pub fn into_options(self) -> Result<Options, Error> {
        let config = self.config.as_deref().map(Options::from_file).transpose()?;
        let mut options = config.unwrap_or_default();
        override_list(&mut options.inputs, self.inputs);
        override_list(&mut options.report, self.report);
        options.output = self.output.or(options.output.take());
        options.build_dir = self.build_dir.or(options.build_dir.take());
        override_list(&mut options.feature, self.feature);
        options.features_out = self.features_out.or(options.features_out.take());
        override_list(&mut options.tests, self.tests);
        override_list(&mut options.keep_rules, self.keep_rules);
        options.seeds = self.seeds.or(options.seeds.take());
        override_list(&mut options.resources, self.resources);
        options.mapping_in = self.mapping_in.or(options.mapping_in.take());
        options.mapping_out = self.mapping_out.or(options.mapping_out.take());
        options.partitioned_mapping_out =
            self.partitioned_mapping_out.or(options.partitioned_mapping_out.take());
        options.profile_in = self.profile_in.or(options.profile_in.take());
        options.profile_out = self.profile_out.or(options.profile_out.take());
        options.metadata_in = self.metadata_in.or(options.metadata_in.take());
        options.metadata_out = self.metadata_out.or(options.metadata_out.take());
        options.goal = self.goal.unwrap_or(options.goal);
        override_list(&mut options.exclude, self.exclude);
        self.budgets.apply(&mut options);
        options.owners = self.owners.or(options.owners.take());
        options.no_times |= self.no_times;
        options.force_codegen |= self.force_codegen;
        options.check_passes |= self.check_passes;
        self.common.apply(&mut options);
        options.api_versions = self.api_versions.or(options.api_versions.take());
        options.cache = self.cache.or(options.cache.take());
        options = options.with_build_files(sdk::home().filter(|_| !self.hermetic).as_deref())?;
        if !self.hermetic {
            options.api_versions =
                options.api_versions.take().or_else(|| sdk::api_versions(&options.lib));
            options.cache =
                options.cache.take().or_else(|| Some(dirs::cache_dir()?.join("dexhone")));
        }
        self.pipeline.apply(&mut options);
        self.signing.apply(&mut options)?;
        Ok(options)
    }
}

impl Dump {
    pub fn into_options(self) -> (Options, Selection) {
        let mut options = Options::default();
        options.inputs = self.inputs;
        self.common.apply(&mut options);
        self.pipeline.apply(&mut options);
        let mut selection = Selection::default();
        (selection.class, selection.method, selection.ir) = (self.class, self.method, self.ir);
        (options, selection)
    }
}

impl Diff {
    pub fn options(&self) -> DiffOptions {
        let mut options = DiffOptions::default();
        options.before_mapping.clone_from(&self.before_mapping);
        options.after_mapping.clone_from(&self.after_mapping);
        (options.format, options.rows) = (self.format, self.rows);
        options
    }
}

impl Verify {
    pub fn into_options(self) -> Options {
        let mut options = Options::default();
        options.inputs = self.inputs;
        self.common.apply(&mut options);
        options
    }
}

impl Budgets {
    fn apply(self, options: &mut Options) {
        options.max_dex_size = self.max_dex_size.map(|it| it.as_u64()).or(options.max_dex_size);
        options.max_download_size =
            self.max_download_size.map(|it| it.as_u64()).or(options.max_download_size);
        options.baseline_report = self.baseline_report.or(options.baseline_report.take());
        options.max_growth = self.max_growth.or(options.max_growth.take());
    }
}

impl Signing {
    fn apply(self, options: &mut Options) -> Result<(), Error> {
        let parse = |flag: &str, text: Option<String>| {
            let password = text.map(|text| text.parse::<Password>()).transpose();
            password.map_err(|error| Error::Usage(format!("{flag}: {error}")))
        };
        options.ks = self.ks.or(options.ks.take());
        options.ks_key_alias = self.ks_key_alias.or(options.ks_key_alias.take());
        options.ks_pass = parse("--ks-pass", self.ks_pass)?.or(options.ks_pass.take());
        options.key_pass = parse("--key-pass", self.key_pass)?.or(options.key_pass.take());
        options.apksigner = self.apksigner.or(options.apksigner.take()).or_else(sdk::apksigner);
        Ok(())
    }
}

impl Common {
    fn apply(self, options: &mut Options) {
        override_list(&mut options.lib, self.lib);
        options.threads = self.threads.or(options.threads);
    }
}

impl Pipeline {
    fn apply(self, options: &mut Options) {
        options.min_api = self.min_api.or(options.min_api);
        override_list(&mut options.disable, self.disable);
        options.only = self.only.or(options.only.take());
    }
}

fn override_list<T>(configured: &mut Vec<T>, flags: Vec<T>) {
    if !flags.is_empty() {
        *configured = flags;
    }
}
