# Three nodes of a game, and NATS. PostgreSQL is your own. Replace example.com and the image, and first make the secrets:
#
#   kubectl create secret generic game --from-literal=ORRERY_POSTGRES=postgres://... --from-literal=ORRERY_ADMIN_TOKEN=...
#   kubectl create secret tls game-tls --cert ... --key ...    # for play.example.com and *.play.example.com
#
# Players connect to the node that has their world, so each pod has a name, a Service and an Ingress rule of its own. Add
# one of each for every further replica. An Ingress carries no UDP, so clients use WebSocket.
#
# The Ingress does not publish the console. Reach it with: kubectl port-forward game-0 7777
#
# This file has been validated, but never run.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: game
spec:
  replicas: 3
  serviceName: game-pods
  minReadySeconds: 5
  selector:
    matchLabels: { app: game }
  template:
    metadata:
      labels: { app: game }
    spec:
      terminationGracePeriodSeconds: 30
      enableServiceLinks: false
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: game }
      containers:
        - name: game
          image: registry.example.com/game:1
          args:
            - serve
            - --addr=:7777
            - --udp=off
            - --nats=nats://nats:4222
            - --advertise=https://$(POD).play.example.com
            - --origin=https://play.example.com
            - --trusted-proxy=10.0.0.0/8 # where the ingress controller's pods are
          env:
            - name: POD
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
          envFrom:
            - secretRef: { name: game }
          ports:
            - { name: http, containerPort: 7777 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe: # It fails while a core is lost to game code that cannot be stopped.
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
          resources:
            requests: { cpu: "1", memory: 512Mi }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: game
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: game }
---
apiVersion: v1
kind: Service
metadata:
  name: game-pods
spec:
  clusterIP: None
  selector: { app: game }
---
apiVersion: v1
kind: Service
metadata:
  name: game
spec:
  selector: { app: game }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: v1
kind: Service
metadata:
  name: game-0
spec:
  publishNotReadyAddresses: true # a node that drains must still be reached by its players
  selector: { statefulset.kubernetes.io/pod-name: game-0 }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: v1
kind: Service
metadata:
  name: game-1
spec:
  publishNotReadyAddresses: true # a node that drains must still be reached by its players
  selector: { statefulset.kubernetes.io/pod-name: game-1 }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: v1
kind: Service
metadata:
  name: game-2
spec:
  publishNotReadyAddresses: true # a node that drains must still be reached by its players
  selector: { statefulset.kubernetes.io/pod-name: game-2 }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: v1
kind: Service
metadata:
  name: game-closed # It selects no pods. An Ingress cannot refuse a path, so it sends the operators' paths here.
spec:
  ports:
    - { name: http, port: 80 }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: game
spec:
  tls:
    - hosts: [play.example.com, "*.play.example.com"]
      secretName: game-tls
  rules:
    - host: play.example.com
      http:
        paths:
          - { path: /, pathType: Prefix, backend: { service: { name: game, port: { name: http } } } }
          - { path: /orrery/admin, pathType: Prefix, backend: { service: { name: game-closed, port: { name: http } } } }
          - { path: /metrics, pathType: Exact, backend: { service: { name: game-closed, port: { name: http } } } }
    - host: game-0.play.example.com
      http:
        paths:
          - { path: /, pathType: Prefix, backend: { service: { name: game-0, port: { name: http } } } }
          - { path: /orrery/admin, pathType: Prefix, backend: { service: { name: game-closed, port: { name: http } } } }
          - { path: /metrics, pathType: Exact, backend: { service: { name: game-closed, port: { name: http } } } }
    - host: game-1.play.example.com
      http:
        paths:
          - { path: /, pathType: Prefix, backend: { service: { name: game-1, port: { name: http } } } }
          - { path: /orrery/admin, pathType: Prefix, backend: { service: { name: game-closed, port: { name: http } } } }
          - { path: /metrics, pathType: Exact, backend: { service: { name: game-closed, port: { name: http } } } }
    - host: game-2.play.example.com
      http:
        paths:
          - { path: /, pathType: Prefix, backend: { service: { name: game-2, port: { name: http } } } }
          - { path: /orrery/admin, pathType: Prefix, backend: { service: { name: game-closed, port: { name: http } } } }
          - { path: /metrics, pathType: Exact, backend: { service: { name: game-closed, port: { name: http } } } }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nats
spec:
  replicas: 1
  strategy: { type: Recreate } # two that are not clustered would split the nodes between them
  selector:
    matchLabels: { app: nats }
  template:
    metadata:
      labels: { app: nats }
    spec:
      containers:
        - name: nats
          image: nats:2
          ports:
            - { name: client, containerPort: 4222 }
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  selector: { app: nats }
  ports:
    - { name: client, port: 4222 }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nats
spec:
  podSelector:
    matchLabels: { app: nats }
  ingress:
    - from:
        - podSelector:
            matchLabels: { app: game }
