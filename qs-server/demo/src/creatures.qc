// Wisps, which flit about their homes, and the ghost, which walks the tour.

#define SEQUENCE_REST 0
#define SEQUENCE_MOVE 1

#define WISP_RANGE 24
#define WISP_SPEED 40
#define GHOST_SPEED 120
#define EMBERS_TO_SEE_GHOST 2

.float sequence_start, rest_until;
.vector home, destination;

void(float sequence) play =
{
	self.frame = sequence;
	self.sequence_start = time;
};

// Ends each think. The sequence keeps step with the clock, so a client is told of it only once.
void() animate =
{
	self.frame1time = time + frametime - self.sequence_start;
	self.nextthink = time;
};

float() random_offset =
{
	return (random() * 2 - 1) * WISP_RANGE;
};

void() wisp_think =
{
	if (self.frame == SEQUENCE_MOVE)
	{
		if (move_towards(self.destination, WISP_SPEED * frametime))
		{
			play(SEQUENCE_REST);
			self.rest_until = time + 1 + random() * 2;
		}
	}
	else if (time >= self.rest_until)
	{
		play(SEQUENCE_MOVE);
		self.destination = self.home;
		self.destination_x += random_offset();
		self.destination_y += random_offset();
	}
	animate();
};

void(vector place) make_wisp =
{
	local entity wisp;

	wisp = spawn();
	wisp.classname = "wisp";
	wisp.home = place;
	wisp.think = wisp_think;
	wisp.nextthink = time;
	show(wisp, KIND_WISP, place);
};

void() demo_wisp =
{
	make_wisp(self.origin);
	remove(self);
};

// `other` is the player who is looking.
float() ghost_is_seen =
{
	return other.embers >= EMBERS_TO_SEE_GHOST;
};

void() ghost_think =
{
	follow_tour(GHOST_SPEED * frametime);
	animate();
};

// The ghost's first think, by which time the map's stops are all there.
void() ghost_rise =
{
	self.heading_for = stop_number(4);
	self.customizeentityforclient = ghost_is_seen;
	self.think = ghost_think;
	show(self, KIND_GHOST, self.heading_for.origin);
	play(SEQUENCE_MOVE);
	animate();
};

void() make_ghost =
{
	local entity ghost;

	ghost = spawn();
	ghost.classname = "ghost";
	ghost.think = ghost_rise;
	ghost.nextthink = time;
};
