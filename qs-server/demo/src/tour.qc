// The tour: a ring of stops that idle players and the ghost follow.

entity first_stop, all_stops;
.entity other_stop; // the list of all of them
.entity next_stop;  // the ring, which grows as it is walked
.entity heading_for;

// A stop. Its `target` may name the next one.
void() demo_stop =
{
	self.classname = "demo_stop";
	self.other_stop = all_stops;
	all_stops = self;
	if (!first_stop)
		first_stop = self;
};

void() info_player_start =
{
	demo_stop();
	first_stop = self;
};

// The nearest stop that is not in the ring yet. When all are, the ring closes.
entity(entity from) nearest_new_stop =
{
	local entity stop, best;
	local float distance, least;

	best = first_stop;
	least = 1000000;
	for (stop = all_stops; stop; stop = stop.other_stop)
	{
		if (stop == from || stop.next_stop)
			continue;
		distance = vlen(stop.origin - from.origin);
		if (distance < least)
		{
			best = stop;
			least = distance;
		}
	}
	return best;
};

entity(entity stop) stop_after =
{
	// A map with no stops has only the world to stand at.
	if (!stop)
		return world;
	if (!stop.next_stop && stop.target != "")
		stop.next_stop = find(world, targetname, stop.target);
	if (stop.next_stop.classname != "demo_stop")
		stop.next_stop = nearest_new_stop(stop);
	return stop.next_stop;
};

// The stop that is `count` along from the first.
entity(float count) stop_number =
{
	local entity stop;

	for (stop = first_stop; count > 0; count--)
		stop = stop_after(stop);
	return stop;
};

void(float distance) follow_tour =
{
	if (move_towards(self.heading_for.origin, distance))
		self.heading_for = stop_after(self.heading_for);
};
