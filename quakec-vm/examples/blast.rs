//! Runs `blast.qc` with the library's builtins and one of its own.

use quakec_vm::{Builtins, Config, Host, Progs, Str, Vm, Warning, library};

#[derive(Default)]
struct Game {
    shouts: Vec<String>,
}

impl Host for Game {
    fn warn(&mut self, warning: Warning) {
        eprintln!("warning: {warning}");
    }
}

/// Its Rust types make it `void(string)`.
fn shout(vm: &mut Vm<Game>, game: &mut Game, text: Str) {
    game.shouts.push(vm.text(text).to_string().to_uppercase());
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut builtins = Builtins::new();
    library::register(&mut builtins);
    builtins.add(1, "shout", shout);
    let progs = Progs::parse(include_bytes!("blast.dat"))?;
    let (mut vm, mut game) = (Vm::new(progs, builtins, &Config::default())?, Game::default());

    let blast = vm.function("blast").ok_or("the program has no `blast`")?;
    let health = vm.field::<f32>("health").ok_or("the program has no `.health`")?;
    let ogre = vm.add_entity()?;
    vm.set(ogre, health, 50.0);
    while game.shouts.is_empty() {
        vm.call(&mut game, blast, (ogre, 3.0, 4.0))?;
        println!("the ogre has {} health", vm.get(ogre, health));
    }
    println!("{}!", game.shouts.join(" "));
    Ok(())
}
