//! The commands by which DarkPlaces' client says what QuakeWorld's says with `setinfo`.

use quakec_vm::library::parse_int;
use quakec_vm::{Entity, Result};

use super::commands::change_info;
use crate::console::Command;
use crate::surface::DarkPlacesCommand;
use crate::world::{Vm, World};

impl World {
    pub(super) fn obey_darkplaces(
        &mut self,
        vm: &mut Vm,
        player: Entity,
        which: DarkPlacesCommand,
        command: &Command,
    ) -> Result<()> {
        let plays = self.shared.clients.get(player).is_some_and(|client| client.in_game());
        match which {
            DarkPlacesCommand::Color => {
                let [top, bottom] =
                    [1, command.count().clamp(2, 3) - 1].map(|at| parse_int(command.word(at)) & 15);
                if plays && !self.hooks.change_team.is_null() {
                    self.set_time(vm, self.clock.time);
                    vm.store(self.globals.this, player);
                    return vm.call(self, self.hooks.change_team, ((top * 16 + bottom) as f32,));
                }
                change_info(vm, self, player, b"topcolor", top.to_string().as_bytes())?;
                change_info(vm, self, player, b"bottomcolor", bottom.to_string().as_bytes())
            }
            DarkPlacesCommand::Model => change_info(vm, self, player, b"model", command.word(1)),
            DarkPlacesCommand::Skin => change_info(vm, self, player, b"skin", command.word(1)),
            DarkPlacesCommand::Ping => {
                let row = |(_, it): (_, &crate::world::Client)| {
                    format!("{:4} {}\n", it.ping.as_millis(), it.name)
                };
                let rows: String = self.shared.clients.iter().map(row).collect();
                self.answer(player, format!("Client ping times:\n{rows}"));
                Ok(())
            }
        }
    }
}
