use anyhow::Result;
use clap_complete::Shell;
use std::io::Write;
use std::process::ExitCode;

/// Print a script that completes commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(difa-profile completions bash)
  difa-profile completions zsh > \"${fpath[1]}/_difa-profile\"
  difa-profile completions fish > ~/.config/fish/completions/difa-profile.fish")]
pub struct Completions {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn execute(self, mut program: clap::Command) -> Result<ExitCode> {
        // The generator would panic at a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "difa-profile", &mut script);
        // Its Bash script takes the hyphen of our name for a subcommand in half the places, and then completes nothing.
        let script = String::from_utf8(script)?.replace("difa__subcmd__profile", "difa__profile");
        std::io::stdout().write_all(script.as_bytes())?;
        Ok(ExitCode::SUCCESS)
    }
}
