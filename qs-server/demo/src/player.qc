// Players: joining, moving, asking for things, and what they take to the next level.

#define WHISTLE_SOUND "demo/whistle.wav"
#define TOUR_SPEED 320
#define TOP_SPEED 1000
#define IDLE_SECONDS 2    // after so long without moving, the tour takes over again
#define STOPS_APART 3
#define GATHER_SECONDS 0.1

float players_placed;
.float pace, steering_until, next_gather;

void() SetNewParms =
{
	parm1 = 0;
	parm2 = TOUR_SPEED;
};

void() SetChangeParms =
{
	parm1 = self.embers;
	parm2 = self.pace;
};

void() ClientConnect =
{
	if (parm1)
		bprint(self.netname, " enters ", world.message, " with ", ftos(parm1), " of the embers.\n");
	else
		bprint(self.netname, " enters ", world.message, ".\n");
};

void() PutClientInServer =
{
	self.classname = "player";
	self.health = 100;
	self.view_ofs = '0 0 22';
	self.embers = parm1;
	self.pace = parm2;

	self.heading_for = stop_number(players_placed * STOPS_APART);
	players_placed += 1;
	show(self, KIND_PLAYER, self.heading_for.origin);
	centerprint(self, world.message);
};

void() ClientDisconnect =
{
	self.classname = "";
	self.SendEntity = world.SendEntity; // the world has none
};

// A player who steers flies freely, through walls too. The others are carried round the tour.
void() SV_RunClientCommand =
{
	local vector wish;

	if (input_movevalues != '0 0 0')
	{
		self.steering_until = time + IDLE_SECONDS;
		makevectors(input_angles);
		wish = v_forward * input_movevalues_x + v_right * input_movevalues_y;
		wish_z += input_movevalues_z;
		move_by(wish * input_timelength);
	}
	else if (time >= self.steering_until)
		follow_tour(self.pace * input_timelength);
};

void() PlayerPostThink =
{
	if (time < self.next_gather)
		return;
	self.next_gather = time + GATHER_SECONDS;
	gather_embers();
};

// The request `whistle`.
void() CSEv_whistle =
{
	sound(self, CHAN_VOICE, WHISTLE_SOUND, 1, ATTN_NORM);
	bprint(self.netname, " whistles.\n");
};

// The request `pace`, with a float: how fast the tour is to go. 0 stops it.
void(float speed) CSEv_pace_f =
{
	if (speed >= 0 && speed <= TOP_SPEED)
		self.pace = speed;
	sprint(self, "Your pace is ", ftos(self.pace), ".\n");
};

void() PlayerPreThink = {};
void() ClientKill = {};
