apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: qs
spec:
  replicas: 2
  template:
    spec:
      ports:
        - name: game
          containerPort: 27500
          protocol: UDP
      health:
        # The first level must have loaded by then.
        initialDelaySeconds: 60
        # A server reports each second, but not while it loads a level.
        periodSeconds: 10
        failureThreshold: 3
      lists:
        players:
          # maxclients and maxspectators together.
          capacity: 16
      template:
        spec:
          # How long a server that is told to stop may wait for its players to leave.
          terminationGracePeriodSeconds: 1800
          containers:
            - name: qs
              # Yours: the image of the Dockerfile, with a game copied into it.
              image: qs
              args: ["-port", "27500"]
              resources:
                requests: { cpu: 250m, memory: 256Mi }
                limits: { memory: 1Gi }
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
                runAsNonRoot: true
---
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: qs
spec:
  fleetName: qs
  # Keeps two empty servers ready beside those that have players.
  policy:
    type: Buffer
    buffer:
      bufferSize: 2
      minReplicas: 2
      maxReplicas: 20
