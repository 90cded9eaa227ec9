//! The requests of players' CSQC.

use qs_runner::{Request, Value};
use quakec_vm::{Entity, Result, Variant};

use crate::world::{PrintLevel, Vm, World};

pub(super) fn run_request(
    vm: &mut Vm,
    world: &mut World,
    player: Entity,
    request: &Request,
) -> Result<()> {
    let name = request.function();
    let Some(function) = vm.function(&name).filter(|_| request.values.len() <= 8) else {
        let refusal = [b"qcrequest \"", &*request.name, b"\" not supported\n"].concat();
        world.print_to(player, PrintLevel::HIGH, &refusal);
        return Ok(());
    };
    let mut arguments = Vec::with_capacity(request.values.len());
    for value in &request.values {
        arguments.push(match value {
            Value::Float(x) => Variant::of(*x),
            Value::Vector(vector) => Variant::of(*vector),
            Value::Integer(integer) => Variant::of(*integer),
            Value::String(text) => Variant::of(vm.new_string(text)?),
            Value::Entity(number) if *number < vm.entity_count() => {
                Variant::of(Entity::new(*number))
            }
            _ => Variant::default(),
        });
    }
    world.set_time(vm, world.clock.time);
    vm.store(world.globals.this, player);
    vm.call(world, function, &arguments[..])
}
