apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  index.html: Hello
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: nginx:1.27
          volumeMounts:
            - { name: pages, mountPath: /usr/share/nginx/html }
      volumes:
        - name: pages
          configMap: { name: web }
