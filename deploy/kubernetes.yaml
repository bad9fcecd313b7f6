# kilnd behind a Service. docs/operations.md shows how to create the Secret that it reads.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kilnd
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: kilnd}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kilnd}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "7401"}
    spec:
      automountServiceAccountToken: false
      # Otherwise the Service below would fill the environment with KILND_* variables.
      enableServiceLinks: false
      # The pause before SIGTERM, kilnd's --drain-seconds, and the last uploads.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: kilnd}
      containers:
        - name: kilnd
          # Name the image as you pushed it.
          image: kiln:0.1.0
          ports:
            - {name: grpc, containerPort: 7400}
            - {name: metrics, containerPort: 7401}
          env:
            - {name: KILND_TLS_CERT, value: /etc/kiln/tls.crt}
            - {name: KILND_TLS_KEY, value: /etc/kiln/tls.key}
            - {name: KILND_TOKEN_FILE, value: /etc/kiln/tokens}
            - {name: KILND_CACHE_SIZE, value: 16GiB}
            # When a container runs out of memory, Kubernetes kills all of it. So five workers and
            # the uploads must fit in the limit below, with room for their artifacts.
            - {name: KILND_MAX_MEMORY, value: 2GiB}
            - {name: KILND_MAX_MODULE_SIZE, value: 2GiB}
            - {name: KILND_MAX_ARTIFACT_SIZE, value: 1GiB}
            - {name: KILND_UPLOAD_MEMORY, value: 2GiB}
            - name: KILND_SHARED_CACHE
              valueFrom:
                secretKeyRef: {name: kilnd, key: shared-cache, optional: true}
          resources:
            requests: {cpu: "4", memory: 18Gi, ephemeral-storage: 20Gi}
            limits: {cpu: "4", memory: 18Gi, ephemeral-storage: 20Gi}
          # The kubelet's own gRPC probe speaks no TLS, so these ask on the Unix socket.
          readinessProbe:
            exec:
              command: [kilnd, --check-health, "unix:/run/kiln/kilnd.sock"]
            periodSeconds: 5
            timeoutSeconds: 6
          livenessProbe:
            exec:
              command: [kilnd, --check-health, "unix:/run/kiln/kilnd.sock"]
            periodSeconds: 20
            timeoutSeconds: 6
          lifecycle:
            # Keeps accepting calls until the Service has stopped sending them.
            preStop:
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /var/cache/kiln}
            - {name: run, mountPath: /run/kiln}
            - {name: secrets, mountPath: /etc/kiln, readOnly: true}
      volumes:
        - {name: cache, emptyDir: {}}
        - {name: run, emptyDir: {medium: Memory}}
        - name: secrets
          secret: {secretName: kilnd, defaultMode: 288} # 0440
---
apiVersion: v1
kind: Service
metadata:
  name: kilnd
spec:
  selector: {app.kubernetes.io/name: kilnd}
  ports:
    - {name: grpc, port: 7400, targetPort: grpc}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: kilnd
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: kilnd}
  minReplicas: 3
  maxReplicas: 12
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
  behavior:
    # A replica that goes takes its disk cache with it.
    scaleDown: {stabilizationWindowSeconds: 900}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kilnd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: kilnd}
