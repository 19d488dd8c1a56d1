# Replicas share the contests between them. Each holds its contests' facts in memory.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scoreline-stages
spec:
  replicas: 2
  selector:
    matchLabels: {app: scoreline, role: stages}
  template:
    metadata:
      labels: {app: scoreline, role: stages}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001}
      containers:
        - name: scoreline
          image: scoreline
          args: [serve, "--stages=dedup,grade,sink", "--listen=:8000"]
          envFrom:
            - configMapRef: {name: scoreline}
            - secretRef: {name: scoreline-kafka}
            - secretRef: {name: scoreline-s3}
          env:
            - name: SCORELINE_CLICKHOUSE
              valueFrom:
                secretKeyRef: {name: scoreline-clickhouse, key: dsn}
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
            requests: {cpu: "1", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: ca, mountPath: /etc/scoreline, readOnly: true}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: ca
          configMap: {name: scoreline-ca, optional: true}
