// Starting a level, on the demo's own maps or on any other, and leaving it.

#define STYLE_DAYLIGHT 0
#define STYLE_TORCH 1
#define DUSK_SECONDS 2
#define TORCH_MODEL 2 // `*1`, which the server lists straight after the map itself

.string map;
.float wait;

float strangers; // how many entities of some other game the map has had so far

void() worldspawn =
{
	precache_sound(EMBER_SOUND);
	precache_sound(WHISTLE_SOUND);
	lightstyle(STYLE_DAYLIGHT, "m");
	lightstyle(STYLE_TORCH, "mnomlmnpnm");
	make_ghost();
};

// A torch never changes, so players are told of it once, as they join.
void() demo_torch =
{
	self.modelindex = TORCH_MODEL;
	makestatic(self);
};

void() exit_leave =
{
	local entity player;

	for (player = find(world, classname, "player"); player; player = find(player, classname, "player"))
		bprint(player.netname, " leaves with ", ftos(player.embers), " of the embers.\n");
	if (self.map != "")
		changelevel(self.map);
	else
		localcmd("quit\n");
};

void() exit_dusk =
{
	lightstyle(STYLE_DAYLIGHT, "f");
	bprint("Dusk falls on ", world.message, ".\n");
	self.think = exit_leave;
	self.nextthink = time + DUSK_SECONDS;
};

// After `wait` seconds, leads to `map` or else ends the game. A map with no exit goes on for ever.
void() demo_exit =
{
	self.think = exit_dusk;
	self.nextthink = time + self.wait - DUSK_SECONDS;
};

// Another game's monster, item or light marks a place worth a visit. Its doors are of no use here.
void() adopt_stranger =
{
	if (self.model != "" || self.origin == '0 0 0')
	{
		remove(self);
		return;
	}
	self.target = "";
	demo_stop();

	strangers += 1;
	if ((strangers & 3) == 0)
		demo_hearth();
	else if (strangers & 1)
		make_wisp(self.origin);
};

// The server hands over each of the map's entities, with its spawn function if there is one.
void(void() spawn_function) CheckSpawn =
{
	if (spawn_function)
		spawn_function();
	else
		adopt_stranger();
};

void() StartFrame = {};
void() main = {};
