# The API and the dashboard. It restarts until an organiser's token exists, and speaks plain HTTP.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scoreline-api
spec:
  replicas: 1
  selector:
    matchLabels: {app: scoreline, role: api}
  template:
    metadata:
      labels: {app: scoreline, role: api}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001}
      containers:
        - name: scoreline
          image: scoreline
          args: [serve, "--stages=api", "--listen=:8000"]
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
          readinessProbe:  # not /ready: boards and uploads should outlast a ClickHouse outage
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 1Gi}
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
---
apiVersion: v1
kind: Service
metadata:
  name: scoreline
spec:
  selector: {app: scoreline, role: api}
  ports:
    - {name: http, port: 8000, targetPort: http}
