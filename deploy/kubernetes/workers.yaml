# These run submitted code, so they get no ClickHouse credentials. Give them nodes of their own.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scoreline-workers
spec:
  replicas: 2
  selector:
    matchLabels: {app: scoreline, role: workers}
  template:
    metadata:
      labels: {app: scoreline, role: workers}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      hostUsers: false  # Kubernetes allows an unmasked /proc only in a user namespace
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001}
      containers:
        - name: scoreline
          image: scoreline
          args: [serve, "--stages=evaluate", "--listen=:8000"]
          envFrom:
            - configMapRef: {name: scoreline}
            - secretRef: {name: scoreline-kafka}
            - secretRef: {name: scoreline-s3}
          env:
            - {name: SCORELINE_WORKERS, value: "2"}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:  # it listens once it has read the topics that it needs
            httpGet: {path: /health, port: http}
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /ready, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 20Gi}  # an AIxCC build may take 16 GiB, and jobs get 7/8 of this
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            # bubblewrap makes namespaces, mounts in them, and mounts a new /proc.
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
            procMount: Unmasked
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: ca, mountPath: /etc/scoreline, readOnly: true}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: ca
          configMap: {name: scoreline-ca, optional: true}
