// How entities reach the players. An update is a byte of flags, then each part that it names.

#define SEND_KIND 1   // a byte
#define SEND_ORIGIN 2 // three coordinates
#define SEND_YAW 4    // an angle
#define SEND_EMBERS 8 // a short
#define SEND_ALL 15

#define KIND_PLAYER 1
#define KIND_WISP 2
#define KIND_GHOST 3
#define KIND_EMBER 4

.float kind;
.float facing; // a yaw of its own, since the server turns a player's `angles` with the view
.float embers; // how many a player carries

float(entity to, float changed) send_entity =
{
	changed = changed & SEND_ALL;
	// A player's count is no business of the others.
	if (to != self)
		changed = changed - (changed & SEND_EMBERS);

	WriteByte(MSG_ENTITY, changed);
	if (changed & SEND_KIND)
		WriteByte(MSG_ENTITY, self.kind);
	if (changed & SEND_ORIGIN)
	{
		WriteCoord(MSG_ENTITY, self.origin_x);
		WriteCoord(MSG_ENTITY, self.origin_y);
		WriteCoord(MSG_ENTITY, self.origin_z);
	}
	if (changed & SEND_YAW)
		WriteAngle(MSG_ENTITY, self.facing);
	if (changed & SEND_EMBERS)
		WriteShort(MSG_ENTITY, self.embers);
	return TRUE;
};

void(entity e, float parts) resend =
{
	e.SendFlags = e.SendFlags | parts;
};

// Puts an entity where the players can see it.
void(entity e, float new_kind, vector place) show =
{
	e.kind = new_kind;
	e.movetype = MOVETYPE_NONE;
	e.SendEntity = send_entity;
	setsize(e, '-16 -16 -24', '16 16 32');
	setorigin(e, place);
	resend(e, SEND_ALL);
};

// Moves self, and turns it to face the way that it went.
void(vector step) move_by =
{
	local float yaw;

	if (step == '0 0 0')
		return;
	setorigin(self, self.origin + step);
	resend(self, SEND_ORIGIN);

	yaw = vectoyaw(step);
	// Rounding makes a straight course waver by a degree.
	if (yaw > self.facing + 1 || yaw < self.facing - 1)
	{
		self.facing = yaw;
		resend(self, SEND_YAW);
	}
};

// Moves self at most `distance`, and tells whether it has arrived.
float(vector goal, float distance) move_towards =
{
	local vector way;
	local float arrives;

	way = goal - self.origin;
	arrives = vlen(way) <= distance;
	if (!arrives)
		way = normalize(way) * distance;
	move_by(way);
	return arrives;
};
