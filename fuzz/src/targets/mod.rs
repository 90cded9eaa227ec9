//! The targets, each as its module's `TARGET`.

macro_rules! targets {
    ($($name:ident)+) => {
        $(pub mod $name;)+

        #[cfg(test)]
        mod survives_its_seeds {
            $(#[test]
            fn $name() {
                let crate::Target { run, seeds } = super::$name::TARGET;
                let seeds = seeds();
                assert!(!seeds.is_empty());
                seeds.iter().step_by(seeds.len().div_ceil(20)).for_each(|seed| run(seed));
            })+
        }
    };
}

targets!(builtins client console csqc debugger differential files hosting library map model program protocol recording save);
