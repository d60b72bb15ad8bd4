//! `-D` and `-U`, of which the last for a name holds, as in C compilers.

use clap::{Arg, ArgAction, ArgMatches, Command};
use hachure::Options;

/// Each name with its value, or with none if it is undefined, in the order of the command line.
pub struct Macros(Vec<(String, Option<String>)>);

impl Macros {
    pub fn apply(&self, options: &mut Options) {
        for (name, value) in &self.0 {
            options.undefines.retain(|each| each != name);
            match value {
                Some(value) => options.defines.push((name.clone(), value.clone())),
                None => {
                    options.defines.retain(|(each, _)| each.split('(').next() != Some(name));
                    options.undefines.push(name.clone());
                }
            }
        }
    }
}

impl clap::FromArgMatches for Macros {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Macros, clap::Error> {
        let given =
            |id| matches.indices_of(id).into_iter().flatten().zip(matches.get_many::<String>(id).into_iter().flatten());
        let defined = given("define").map(|(place, text)| {
            let (name, value) = text.split_once('=').unwrap_or((text, "1"));
            (place, (name.to_owned(), Some(value.to_owned())))
        });
        let mut all =
            Vec::from_iter(defined.chain(given("undefine").map(|(place, name)| (place, (name.clone(), None)))));
        all.sort();
        Ok(Macros(all.into_iter().map(|(_, each)| each).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Macros::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl clap::Args for Macros {
    fn augment_args(command: Command) -> Command {
        let option = |id, letter, value, help| {
            Arg::new(id).short(letter).value_name(value).help(help).help_heading("GLSL input").action(ArgAction::Append)
        };
        command.arg(option("define", 'D', "NAME[=VALUE]", "Define a macro, by default as 1 (repeatable)")).arg(option(
            "undefine",
            'U',
            "NAME",
            "Undefine a macro, even a predefined one (repeatable)",
        ))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Macros::augment_args(command)
    }
}
